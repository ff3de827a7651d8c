import numpy as np
import pytest

import aspecta
from aspecta.models.training import loop
from aspecta.models.training.recipes import MODELS

torch = pytest.importorskip("torch")
pytestmark = [
    pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device"),
    pytest.mark.parametrize("model", [name for name in MODELS if name != "rdf2vec"]),
]


def test_cuda_trains_what_the_processor_does(towns, model):
    cpu, cuda, other = (
        aspecta.embed(towns, model, dim=16, epochs=2, device=device, seed=seed)
        for device, seed in (("cpu", 0), ("cuda", 0), ("cuda", 1))
    )
    assert np.median(np.abs(cuda.matrix - cpu.matrix)) < 1e-3
    assert np.median(np.abs(other.matrix - cpu.matrix)) > 1e-2
    assert cuda.test.mrr == pytest.approx(cpu.test.mrr, abs=0.01)


def test_a_seed_repeats_on_cuda(towns, model):
    first, second = (aspecta.embed(towns, model, dim=16, epochs=12, device="cuda") for _ in "ab")
    assert np.array_equal(first.matrix, second.matrix)


def test_a_run_from_cuda_resumes_on_the_processor(towns, model, tmp_path, monkeypatch):
    whole = aspecta.embed(towns, model, dim=16, epochs=30, device="cuda")
    with monkeypatch.context() as patch:
        train = loop.Run.train
        patch.setattr(
            loop.Run, "train", lambda run, _, after: train(run, 40, after) and "time_limit"
        )
        aspecta.embed(towns, model, dim=16, epochs=30, device="cuda", out=tmp_path / "run")
    resumed = aspecta.embed(towns, model, device="cpu", out=tmp_path / "run", resume=True)
    assert resumed.record.finished
    assert resumed.test.mrr == pytest.approx(whole.test.mrr, abs=0.05)
