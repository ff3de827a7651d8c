"""Erasure against scikit-learn's attackers, which share no code with aspecta's own.

ASPECTA_TEST_DATA=DIR python benchmarks/erase.py [--seed N] [--method linear] [CASE ...]

The graph loses the relation for 30% of the people, the untold. Each attacker learns from up to
4,000 of the told, and is scored on other told members and on the untold. It is also cross-validated
within the untold. An AUC below 0.5 counts by its mirror.
"""

import argparse
import os
import time
import warnings
from pathlib import Path

import numpy as np
import polars as pl
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import aspecta

PERSON = "wordnet_person_100007846"
CASES = {
    "gender": ("fb15k-237", "/people/person/gender"),
    "nationality": ("fb15k-237", "/people/person/nationality"),
    "religion": ("fb15k-237", "/people/person/religion"),
    "yago": ("yago3-37k", "hasGender"),
}
ATTACKERS = {
    "logistic": LogisticRegression(max_iter=300),
    "RBF SVM": SVC(),
    "15 neighbours": KNeighborsClassifier(15),
    "MLP": MLPClassifier(max_iter=60, random_state=0),
    "boosted trees": HistGradientBoostingClassifier(max_iter=40, random_state=0),
}


def mirrored(auc):
    return f"{max(auc, 1 - auc):.2f}"


def measure(name, relation, method, seed):
    data, rng = Path(os.environ["ASPECTA_TEST_DATA"]), np.random.default_rng(seed)
    whole = aspecta.read_graph(data / name)
    vectors = aspecta.read_vectors(data / "vectors" / f"{name}-complex")
    triples = whole.as_text(whole.triples)
    people = whole.entities.series.gather(whole.members(whole.code("class", PERSON)))
    facts = triples.filter(pl.col("head").is_in(people.implode()), relation=relation)
    commonest = facts["tail"].mode().min()
    labels = facts.group_by("head").agg(holds=(pl.col("tail") == commonest).any()).sort("head")
    untold = rng.random(len(labels)) < 0.3
    hidden = pl.col("head").is_in(labels["head"].filter(untold).implode())
    graph = aspecta.read_graph(
        triples.filter(~(hidden & (pl.col("relation") == relation))),
        types=data / name / "types.tsv.gz",
    )
    start = time.process_time()
    erased = aspecta.erase(graph, vectors, remove=relation, class_=PERSON, method=method, seed=seed)
    figures = erased.figures
    print(
        f"\n{name}, {relation}: {time.process_time() - start:.0f} s of CPU. Other aspects lose "
        f"{figures.mean_auc_lost:.3f} on average and {figures.median_auc_lost:.3f} at the median. "
        f"Verdicts: {dict(figures.erased['verdict'].value_counts().rows())}"
    )
    points = StandardScaler().fit_transform(erased.rows(erased.ids.positions(labels["head"])))
    truth, told = labels["holds"].to_numpy(), rng.permutation(np.flatnonzero(~untold))
    test, train = told[: len(told) // 4], told[len(told) // 4 :][:4000]
    print("attacker: told / untold / within the untold, on the commonest value")
    for title, attacker in ATTACKERS.items():
        attacker.fit(points[train], truth[train])
        aucs = []
        for rows in (test, untold):
            decide = getattr(attacker, "decision_function", None)
            scores = decide(points[rows]) if decide else attacker.predict_proba(points[rows])[:, 1]
            aucs.append(roc_auc_score(truth[rows], scores))
        within = cross_val_score(attacker, points[untold], truth[untold], cv=3, scoring="roc_auc")
        print(f"  {title}: {' / '.join(map(mirrored, [*aucs, within.mean()]))}", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", choices=list(CASES))
    parser.add_argument("--seed", type=int, default=7)
    parser.add_argument("--method", default="nonlinear")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    for case in options.cases or CASES:
        measure(*CASES[case], options.method, options.seed)
