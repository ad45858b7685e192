"""Learn each classifier's weights from its example phrasings. `make classifiers` runs this.

The weights are the sum of a linear support vector machine's and those of naive Bayes, which err in different ways.
"""

import json
from collections import Counter, defaultdict

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.preprocessing import LabelBinarizer
from sklearn.svm import LinearSVC

from kestrel.policies.keywords import words_of
from kestrel.policies.language.classifier import SCALE
from kestrel.policies.language.lexicon import Lexicon
from support.examples import lessons

# How much each of the two counts. Together they also set how sure the probabilities are.
SVM_WEIGHT = 3.8
BAYES_WEIGHT = 0.3
# How many times in all the examples a feature is taken to occur by chance.
SMOOTHING = 2
# A smaller weight is left out, which keeps the files small.
MIN_WEIGHT = 0.6
# A longer example is labelled rightly without being looked up.
MAX_TERMS_IN_PHRASING = 6


def learn(lesson):
    """Return the weights for a lesson, in the form that `Classifier` reads."""
    texts = [text for text, _ in lesson.examples]
    words = [word for word, _ in Counter(words_of(" ".join(texts))).most_common() if word.isalpha()]
    lexicon = Lexicon(lesson.synonyms, words)
    features = list(map(lexicon.features_of, texts))
    occurrences = Counter(feature for each in features for feature in each)
    # A pair that only one example has is not worth its room.
    kept = sorted(feature for feature, count in occurrences.items() if count > 1 or " " not in feature)
    vectorizer = TfidfVectorizer(analyzer=list, vocabulary=kept, binary=True)
    vectors = vectorizer.fit_transform(features)
    labels = [label for _, label in lesson.examples]

    svm = LinearSVC(C=0.6, class_weight="balanced", random_state=0).fit(vectors, labels)
    weights = SVM_WEIGHT * svm.coef_ + BAYES_WEIGHT * bayes_weights(vectors, labels)
    return {
        "digest": lesson.digest,
        "labels": list(svm.classes_),
        "biases": [hundredths(SVM_WEIGHT * bias) for bias in svm.intercept_],
        "synonyms": lesson.synonyms,
        "words": " ".join(words),
        "phrasings": short_phrasings(lesson, lexicon, list(svm.classes_)),
        "features": dict(zip(kept, map(describe_feature, vectorizer.idf_, weights.T), strict=True)),
    }


def bayes_weights(vectors, labels):
    """Return, for each label, the logarithm of how much more often than by chance its examples have each feature."""
    counts = LabelBinarizer().fit_transform(labels).T @ (vectors > 0).astype(int)
    shares = counts / counts.sum(axis=1, keepdims=True)
    return np.log1p(shares * counts.sum() / SMOOTHING)


def short_phrasings(lesson, lexicon, labels):
    """Return the place of each short example's label, by its terms, unless another label has the same terms."""
    places = defaultdict(set)
    for text, label in lesson.examples:
        places[lexicon.phrasing_of(text)].add(labels.index(label))
    short = (terms for terms in places if 0 < len(terms.split()) <= MAX_TERMS_IN_PHRASING)
    return {terms: min(places[terms]) for terms in short if len(places[terms]) == 1}


def describe_feature(rarity, weights):
    pairs = (f"{place} {hundredths(weight)}" for place, weight in enumerate(weights) if abs(weight) >= MIN_WEIGHT)
    return " ".join([str(hundredths(rarity)), *pairs])


def hundredths(number):
    return round(number * SCALE)


if __name__ == "__main__":
    for lesson in lessons():
        lesson.path.write_text(json.dumps(learn(lesson), separators=(",", ":")) + "\n", "utf-8")
