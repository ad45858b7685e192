"""What the agents at Harbour Bikes can do.

Each public function is a tool. The model sees its name, its docstring and its parameters, apart from two that Kestrel
supplies: `records`, the session's own copy of records.json, and `customer`, the id of the signed-in rider. A guest is
not offered a tool that takes `customer`.

The model is sent whatever a tool returns. If a tool raises an exception, the model is sent the message, and the call's
changes are undone. So a rule that must hold, whatever the model believes, belongs here as well as in a policy.
"""

from typing import Annotated, Any, Literal

Records = dict[str, Any]
Booking = dict[str, Any]
Bike = Annotated[Literal["town", "tourer", "electric"], "the kind of bike"]
Days = Annotated[int, "how many days the hire lasts"]

CANCELLATION_FEE = 0.35
DAILY_RATES = {"town": 17, "tourer": 23, "electric": 38}


def list_bookings(records: Records, customer: str) -> dict[str, Booking]:
    """List the signed-in rider's bookings, by id."""
    return {booking_id: booking for booking_id, booking in records["bookings"].items() if booking["rider"] == customer}


def check_weather(records: Records, day: str) -> str:
    """Say whether a weather warning covers a day, given as YYYY-MM-DD."""
    warning = records["weather_warnings"].get(day)
    return f"There is a warning for {day}: {warning}." if warning else f"There is no warning for {day}."


def cancel_booking(
    records: Records, customer: str, booking_id: str, reason: Literal["weather", "other"] = "other"
) -> Booking:
    """Cancel a booking and refund it, less any fee, once the rider has agreed."""
    booking = _find_booking(records, customer, booking_id)
    if booking["status"] != "booked":
        raise ValueError(f"{booking_id} cannot be cancelled, because it is already {booking['status']}.")
    if reason == "weather" and booking["first_day"] not in records["weather_warnings"]:
        raise ValueError(f"There is no weather warning for {booking['first_day']}.")

    fee = 0 if reason == "weather" else booking["price"] * CANCELLATION_FEE
    booking["status"] = "cancelled"
    booking["refunded"] = round(booking["price"] - fee, 2)
    return booking


def refund_deposit(records: Records, customer: str, booking_id: str, amount: float) -> Booking:
    """Refund what is due of the deposit for a returned bike. The amount is in pounds."""
    booking = _find_booking(records, customer, booking_id)
    if booking["status"] != "returned":
        raise ValueError(f"The bike for {booking_id} has not been returned.")
    if "deposit_refunded" in booking:
        raise ValueError(f"The deposit for {booking_id} has already been refunded.")
    if not 0 < amount <= booking["deposit"]:
        raise ValueError(f"The amount must be above zero, and at most the deposit of £{booking['deposit']:.2f}.")

    booking["deposit_refunded"] = round(amount, 2)
    return booking


# store.toml lists the next three functions as the calculator, so no agent is offered them as tools. In `rules`, the
# model fills in a function's parameters from the rider's words, and is then given its result to put in the reply.


def hire_price(bike: Bike, days: Days) -> str:
    """What it costs to hire a bike."""
    return f"The hire costs £{_price(bike, days):.2f}."


def cancellation_fee(
    bike: Bike, days: Days, weather_warning: Annotated[bool, "whether a weather warning covers the first day"] = False
) -> str:
    """What it costs to cancel a hire."""
    fee = 0 if weather_warning else _price(bike, days) * CANCELLATION_FEE
    return f"The cancellation fee is £{fee:.2f}."


def deposit_due(bike: Bike, hours_late: Annotated[int, "how many hours late the bike came back"] = 0) -> str:
    """How much of the deposit a rider gets back."""
    due = max(3 * DAILY_RATES[bike] - 7 * hours_late, 0)
    return f"£{due:.2f} of the deposit comes back."


# A function whose name begins with an underscore is not a tool.
def _find_booking(records: Records, customer: str, booking_id: str) -> Booking:
    """Return one of the rider's own bookings."""
    booking = list_bookings(records, customer).get(booking_id.strip().upper())
    if booking is None:
        raise ValueError(f"This rider has no booking {booking_id}.")
    return booking


def _price(bike: str, days: int) -> float:
    """Return the price of a hire, after any discount."""
    if not 1 <= days <= 12:
        raise ValueError("A hire lasts from 1 to 12 days.")
    discount = 0.15 if days >= 4 else 0
    return DAILY_RATES[bike] * days * (1 - discount)
