import numpy as np
import pytest

from aspecta.models.ranking import Metrics, Ranker

ENTITIES, RELATIONS = 40, 3
KNOWN = np.unique(
    np.random.default_rng(0).integers((ENTITIES, RELATIONS, ENTITIES), size=(700, 3)), axis=0
)


def scorer(cube):
    """From a score for every (head, relation, tail)."""
    both = np.concatenate([cube, cube.transpose(2, 1, 0)], axis=1).astype(np.float32)
    return lambda heads, relations: both[heads, relations]


@pytest.mark.parametrize("levels", [4, 10**6], ids=["ties", "no ties"])
def test_metrics_agree_with_pykeen(levels):
    torch = pytest.importorskip("torch")
    evaluation = pytest.importorskip("pykeen.evaluation")
    from pykeen.models import FixedModel
    from pykeen.triples import KGInfo

    cube = np.random.default_rng(1).integers(levels, size=(ENTITIES, RELATIONS, ENTITIES))

    class Lookup(FixedModel):
        def _generate_fake_scores(self, h, r, t):
            return torch.tensor(cube).float()[h, r, t]

    test = KNOWN[::5]
    theirs = evaluation.RankBasedEvaluator().evaluate(
        Lookup(triples_factory=KGInfo(ENTITIES, RELATIONS, create_inverse_triples=False)),
        torch.tensor(test),
        additional_filter_triples=torch.tensor(KNOWN),
        batch_size=32,
        use_tqdm=False,
    )
    ours = Metrics.of(Ranker(KNOWN, ENTITIES, RELATIONS).ranks(scorer(cube), test))
    for name in ("mrr", "hits_at_1", "hits_at_3", "hits_at_10"):
        expected = theirs.get_metric(f"both.realistic.{name}")
        assert getattr(ours, name) == pytest.approx(expected, abs=1e-6)  # theirs is float32
    less_filtered = Metrics.of(Ranker(test, ENTITIES, RELATIONS).ranks(scorer(cube), test))
    assert less_filtered.mrr < ours.mrr - 1e-3


@pytest.mark.parametrize(("score", "rank"), [(0.0, 5.0), (np.nan, 9.0)])
def test_a_model_gains_nothing_by_equal_or_broken_scores(score, rank):
    triple = np.array([[0, 0, 1]])
    ranks = Ranker(triple, 9, 1).ranks(scorer(np.full((9, 1, 9), score)), triple)
    assert ranks.tolist() == [[rank, rank]]


def test_an_entity_with_no_vector_is_a_miss():
    triples = np.array([[0, 0, 1], [0, 0, -1]])
    cube = np.zeros((3, 1, 3))
    cube[0, 0, 1] = 1
    assert Metrics.of(Ranker(triples, 3, 1).ranks(scorer(cube), triples)).mrr == 0.5


def test_blocks_are_bounded_and_change_nothing(resize):
    score = scorer(np.random.default_rng(2).random((ENTITIES, RELATIONS, ENTITIES)))
    ranker, sizes = Ranker(KNOWN, ENTITIES, RELATIONS), []
    whole = ranker.ranks(score, KNOWN)

    def watched(heads, relations):
        sizes.append(len(heads) * ENTITIES)
        return score(heads, relations)

    resize(block_bytes=1000)
    assert (ranker.ranks(watched, KNOWN) == whole).all()
    assert max(sizes) <= 500
    late = ranker.ranks(score, KNOWN, out_of_time=lambda: True)
    assert 0 < len(late) < 10
    assert (late == whole[: len(late)]).all()
