"""Time to the same validation MRR: PyKEEN's ComplEx beside ours, on FB15k-237.

    python benchmarks/embed_pykeen.py [SETTING]... [--budget SECONDS] [--alone]

PyKEEN trains for the budget and is validated five times on the way, with its clock stopped. We
then train for 1, 2, 3, … epochs until we match its best; our time includes setting up and
validating. Both are ranked on the same validation triples, with the same filter.
"""

import argparse
import contextlib
import logging
import os
import time
from pathlib import Path

import torch
from pykeen.models import ComplEx
from pykeen.training import LCWATrainingLoop, SLCWATrainingLoop, TrainingCallback
from pykeen.triples import CoreTriplesFactory

import aspecta
from aspecta.data.graph import TRAIN, VALID
from aspecta.models.ranking import Metrics
from aspecta.models.training.data import TrainingData
from aspecta.models.training.loop import MOST_VALID_TRIPLES
from aspecta.models.training.recipes import EmbedSettings

# `dim` counts complex numbers. With no `negatives`, every entity is scored (LCWA). All have
# inverse triples, the cross-entropy loss and small first weights.
SETTINGS = {
    "all-32": {"dim": 32, "batch": 512, "rate": 0.3},
    "all-64": {"dim": 64, "batch": 512, "rate": 0.2},
    "all-128": {"dim": 128, "batch": 512, "rate": 0.1},
    "all-128-adam": {"dim": 128, "batch": 512, "rate": 0.005, "optimiser": "Adam"},
    "all-128-decay": {"dim": 128, "batch": 512, "rate": 0.1, "decay": 2e-5},
    "sampled-32": {"dim": 32, "batch": 2048, "rate": 0.2, "negatives": 16},
    "sampled-64": {"dim": 64, "batch": 1024, "rate": 0.1, "negatives": 32},
}
BEST = "all-128-adam"


class OutOfTime(Exception):
    pass


class Stopwatch(TrainingCallback):
    def __init__(self, task, budget, checks, triples):
        super().__init__()
        self.task, self.sample = task, task.shuffled(VALID)[:triples]
        self.due = [budget * (i + 1) / checks for i in range(checks)]
        self.start, self.epochs, self.results = None, 0, []

    def pre_batch(self, **_):
        self.start = self.start or time.perf_counter()

    def post_epoch(self, epoch, epoch_loss, **_):
        self.epochs = epoch

    def post_batch(self, epoch, batch, **_):
        paused = time.perf_counter()
        seconds = paused - self.start
        if seconds < self.due[0]:
            return
        mrr = Metrics.of(self.task.ranker.ranks(self.score, self.sample)).mrr
        print(f"  {seconds:6.1f} s, {self.epochs} whole epochs: MRR {mrr:.4f}", flush=True)
        self.results.append((mrr, seconds))
        del self.due[0]
        if not self.due:
            raise OutOfTime
        self.start += time.perf_counter() - paused

    @torch.no_grad()
    def score(self, heads, relations):
        # PyKEEN numbers a relation 2r and its inverse 2r + 1.
        inverse, relation = divmod(relations, self.task.relations)
        pairs = torch.stack([torch.tensor(heads), torch.tensor(2 * relation + inverse)], 1)
        return self.model.score_t(pairs).numpy()


def train_pykeen(task, stopwatch, dim, batch, rate, negatives=None, optimiser="Adagrad", decay=0):
    triples = CoreTriplesFactory.create(
        torch.tensor(task.triples[task.split == TRAIN]).long(), create_inverse_triples=True
    )
    small = {"std": 0.05}
    model = ComplEx(
        triples_factory=triples,
        embedding_dim=dim,
        loss="crossentropy",
        regularizer=None,
        entity_initializer=lambda x: torch.nn.init.normal_(x, **small),
        relation_initializer=lambda x: torch.nn.init.normal_(x, **small),
        random_seed=0,
    )
    common = {
        "model": model,
        "triples_factory": triples,
        "optimizer": getattr(torch.optim, optimiser)(
            model.parameters(), lr=rate, weight_decay=decay, fused=True
        ),
        "automatic_memory_optimization": False,
    }
    if negatives:
        loop = SLCWATrainingLoop(negative_sampler_kwargs={"num_negs_per_pos": negatives}, **common)
    else:
        loop = LCWATrainingLoop(**common)
    with contextlib.suppress(OutOfTime):
        loop.train(triples, 10_000, batch, callbacks=stopwatch, use_tqdm=False, pin_memory=False)
    return max(stopwatch.results)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("settings", nargs="*", metavar="|".join(SETTINGS), default=[BEST])
    parser.add_argument("--budget", type=float, default=300, help="seconds for each setting")
    parser.add_argument("--alone", action="store_true", help="only compare PyKEEN's settings")
    arguments = parser.parse_args()
    logging.disable(logging.WARNING)
    graph = aspecta.read_graph(Path(os.environ["ASPECTA_TEST_DATA"]) / "fb15k-237")
    task = TrainingData.of(graph, EmbedSettings(model="complex"))
    # Our own run, with no time limit, validates on this many.
    checks, triples = (1, 1_000) if arguments.alone else (5, MOST_VALID_TRIPLES)

    results = []
    for name in arguments.settings:
        print(f"PyKEEN {name} {SETTINGS[name]}, {torch.get_num_threads()} threads", flush=True)
        stopwatch = Stopwatch(task, arguments.budget, checks, triples)
        results.append(train_pykeen(task, stopwatch, **SETTINGS[name]))
    if arguments.alone:
        return
    target, theirs = max(results)
    aspecta.embed(graph, "complex", dim=2, time_limit=0.1)  # compiles, as on any first run
    for epochs in (1, 2, 3, None):
        history = aspecta.embed(graph, "complex", epochs=epochs).record.history
        for check in history:
            print(f"aspecta {check.seconds:6.1f} s, {check.epoch:g} epochs: MRR {check.mrr:.4f}")
            if check.mrr >= target:
                print(f"To MRR {target:.4f}: {theirs / check.seconds:.1f} times as fast as PyKEEN")
                return
    print(f"aspecta did not reach PyKEEN's {target:.4f}")


if __name__ == "__main__":
    main()
