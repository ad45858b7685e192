"""Put the facts of a question into a customer's words, choosing among several wordings at random."""

from random import Random

from ..calculation import Facts, FunctionName, Value

GOODS = {
    "apparel": ("a jacket", "a pair of boots", "a shirt"),
    "outdoor": ("a tent", "a backpack", "a camping stove"),
    "electronics": ("a pair of headphones", "a camera", "a laptop"),
    "furniture": ("a desk", "a chair", "a shelf"),
    "perishable": ("a bag of coffee", "a box of cheese", "a bunch of flowers"),
}
OPENINGS: dict[FunctionName, tuple[str, ...]] = {
    "shipping_fee": (
        "I need to ship {weight_kg} kg to zone {zone}.",
        "My order weighs {weight_kg} kilos and I live in zone {zone}.",
        "I have a {weight_kg}kg parcel for zone {zone}.",
    ),
    "delivery_days": (
        "I'm ordering something to zone {zone}.",
        "My address is in zone {zone}.",
        "I have a parcel going to zone {zone}.",
    ),
    "refund": (
        "I'd like to return {goods} that cost ${price:.2f}.",
        "I bought {goods} for ${price:.2f} and don't want to keep it.",
        "I paid {price:.2f} dollars for {goods} from your {category} range.",
    ),
}
QUESTIONS: dict[FunctionName, tuple[str, ...]] = {
    "shipping_fee": ("What is the shipping fee?", "How much will shipping cost?", "What would you charge me?"),
    "delivery_days": ("How many business days will it take?", "How long until it arrives?"),
    "refund": ("How much will I get back?", "What would my refund be?", "What refund can I expect?"),
}
# The ways to state a fact. They are looked up by a fact's name and value, then by its name alone.
SENTENCES: dict[str | tuple[str, Value], tuple[str, ...]] = {
    "zone": ("I'm in zone {}.", "The address is in zone {}."),
    "weight_kg": ("It weighs {} kg.", "Packed, it comes to {} kilos."),
    "service": ("I'd like {} service.", "Please make it {}.", "It should go by {}."),
    "postcode": ("The postcode is {}.", "My zip code is {}."),
    "longest_side_cm": ("The longest side is {} cm.", "The box is {} cm long."),
    "order_total": ("The order comes to ${:.2f}.", "My basket is worth ${:.2f}."),
    "order_hour": ("I'll place the order at {:02}:00.", "The order goes in at {}:00 sharp."),
    "shipping_paid": ("I paid ${:.2f} for shipping.", "Shipping was ${:.2f} on top."),
    "days_since_delivery": ("It was delivered {} days ago.", "I got it {} days ago."),
    ("days_since_delivery", 0): ("It was delivered today.",),
    ("days_since_delivery", 1): ("It was delivered yesterday.",),
    "tier": ("I'm a {} member.", "I have {} membership.", "My tier is {}."),
    ("tier", "none"): ("I'm not a member.", "I have no membership."),
    ("opened", True): ("I've opened it.", "The box has been opened."),
    ("opened", False): ("It's still sealed.", "I never opened it."),
    ("defective", True): ("It turned out to be defective.", "It came damaged."),
    ("defective", False): ("Nothing is wrong with it.", "I just changed my mind."),
    ("drop_off", True): ("I'll drop it off at your counter.", "I can bring it to a Kestrel counter."),
    ("drop_off", False): ("I'll post it back with your label.", "I need to mail it back."),
}
GREETINGS = ("", "", "Hi! ", "Hello. ", "Quick question. ")
CORRECTION_OPENINGS = ("Sorry, one correction.", "Wait, I had that wrong.", "Let me change one thing.")


def write_question(function: FunctionName, facts: Facts, random: Random) -> str:
    """Return a message that gives every fact and asks for the figure."""
    opening = random.choice(OPENINGS[function])
    # The opening gives the facts that it has placeholders for, and the goods that it names imply the category.
    in_opening = [name for name in facts if "{" + name in opening or name == "category"]
    details = [state_fact(name, value, random) for name, value in facts.items() if name not in in_opening]
    random.shuffle(details)
    goods = random.choice(GOODS[str(facts["category"])]) if "category" in facts else ""
    question = random.choice(QUESTIONS[function])
    greeting = random.choice(GREETINGS)
    return greeting + " ".join([opening.format(goods=goods, **facts), *details, question])


def write_correction(function: FunctionName, name: str, value: Value, random: Random) -> str:
    """Return a follow-up message that changes one fact and asks again."""
    opening = random.choice(CORRECTION_OPENINGS)
    correction = state_fact(name, value, random)
    question = random.choice(QUESTIONS[function])
    return f"{opening} {correction} {question}"


def state_fact(name: str, value: Value, random: Random) -> str:
    """Return a sentence in which a customer gives one fact."""
    template = random.choice(SENTENCES.get((name, value)) or SENTENCES[name])
    return template.format(str(value).title() if name == "tier" else value)
