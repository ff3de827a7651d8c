import numpy as np
import pytest
import torch

from aspecta.models.training import hardware
from aspecta.models.training.adagrad import Adagrad
from aspecta.models.training.link_learner import model_class
from aspecta.models.training.recipes import MODELS

DIM = 16


def as_complex(row):
    return row[: DIM // 2] + 1j * row[DIM // 2 :]


def conve(model, h, r, t):
    from scipy.signal import correlate2d

    layers = {name: weights.numpy() for name, weights in model.state_dict().items()}
    image = np.empty((16, DIM // 8))
    image[::2], image[1::2] = h[:DIM].reshape(8, -1), r.reshape(8, -1)
    maps = np.dstack([correlate2d(image, kernel[0], "same") for kernel in layers["filters"]])
    features = np.maximum(maps + layers["filter_bias"], 0).ravel()
    return (layers["linear"] @ features + layers["linear_bias"]) @ t[:DIM] + t[DIM]


FORMULAS = {
    "TransE": lambda _, h, r, t: -np.linalg.norm(h + r - t),
    "DistMult": lambda _, h, r, t: (h * r * t).sum(),
    "ComplEx": lambda _, h, r, t: (as_complex(h) * as_complex(r) * as_complex(t).conj()).sum().real,
    "RESCAL": lambda _, h, r, t: h @ r.reshape(DIM, DIM) @ t,
    "ConvE": conve,
}


@pytest.mark.parametrize("name", [name for name, m in MODELS.items() if "Link" in m.learner])
@torch.no_grad()
def test_scores_follow_the_formula(name):
    torch.manual_seed(0)
    model = model_class(MODELS[name])(6, 2, DIM)
    for weights in model.state_dict().values():
        weights.normal_()
    entities, relations = model.entities, model.relations
    scoring = model.scoring()
    queries = scoring.query(entities.view(2, 3, -1), relations)
    scores = scoring.score(queries, entities.expand(2, -1, -1), hardware.product)
    formula = FORMULAS[MODELS[name].title]
    for r, h, t in np.ndindex(*scores.shape):
        rows = entities[3 * r + h].numpy(), relations[r].numpy(), entities[t].numpy()
        assert scores[r, h, t].item() == pytest.approx(formula(model, *rows), abs=1e-3)


def test_training_turns_tf32_off_only_while_it_runs():
    with hardware.exact():
        assert torch.backends.cudnn.conv.fp32_precision != "tf32"
    assert torch.backends.cudnn.conv.fp32_precision == "tf32"


def test_conves_gradients_without_pytorch_are_autograds():
    torch.manual_seed(0)
    model = model_class(MODELS["conve"])(6, 2, DIM)
    weights = {name: array.normal_().numpy() for name, array in model.state_dict().items()}
    heads = model.entities.view(2, 3, -1).requires_grad_()
    of_query = torch.randn(heads.shape)
    (expected,) = torch.autograd.grad(
        model.scoring().query(heads, model.relations), heads, of_query
    )
    ours = model.scoring(weights).head_gradients(
        heads.detach().numpy(), weights["relations"], of_query.numpy()
    )
    np.testing.assert_allclose(ours, expected, atol=1e-3)


@pytest.mark.parametrize(("dtype", "tolerance"), [(torch.float32, 1e-5), (torch.bfloat16, 0.2)])
def test_the_product_has_autograds_gradients(dtype, tolerance):
    torch.manual_seed(0)
    a, b = torch.randn(2, 3, 4, requires_grad=True), torch.randn(2, 5, 4, requires_grad=True)
    weights = torch.randn(2, 3, 5)
    ours = torch.autograd.grad(hardware.product(a, b, dtype), [a, b], weights)
    expected = torch.autograd.grad(a @ b.mT, [a, b], weights)
    torch.testing.assert_close(ours, expected, atol=tolerance, rtol=0)


@pytest.mark.parametrize("compiled", [True, False])
def test_row_updates_equal_dense_adagrad(compiled):
    torch.manual_seed(0)
    table = torch.randn(30, 8, requires_grad=True)
    ours = Adagrad(table.detach().clone(), 0.3)
    ours.compiled = compiled
    squares = torch.zeros_like(table)
    for _ in range(5):
        codes = [torch.randint(25, (2, 7)), torch.randint(25, (11,))]
        gradients = [torch.randn(*part.shape, 8) for part in codes]
        ours.step_rows(codes, gradients)
        (dense,) = torch.autograd.grad([table[part] for part in codes], table, gradients)
        squares += dense**2
        table.data -= 0.3 * dense / (squares.sqrt() + 1e-10)
    torch.testing.assert_close(ours.weights, table.detach(), atol=1e-4, rtol=0)
