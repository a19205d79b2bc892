import functools

import pytest
import torch

from jamel_workbench.models import pretrained
from jamel_workbench.models.checkpoint import build_policy
from jamel_workbench.models.generating.standins import write_standin
from jamel_workbench.models.policy import Spec


@pytest.fixture
def exact(monkeypatch):
    """Models load in float32, so that equal means equal."""
    monkeypatch.setattr(pretrained, "best_dtype", lambda: torch.float32)


@pytest.fixture(scope="session")
def standin(tmp_path_factory):
    folder = tmp_path_factory.mktemp("standins")
    return functools.cache(lambda kind: write_standin(kind, folder))


@pytest.fixture
def make_policy(standin):
    def make(base="qwen2_5_vl", compressor=None, trained=True, **options):
        spec = Spec(kind="generating", base=standin(base), compressor=standin(compressor or base), options=options)
        policy, generator = build_policy(spec), torch.Generator().manual_seed(0)
        for name, parameter in policy.trainable().items():
            if trained and "lora_B" in name:
                parameter.data.copy_(torch.randn(parameter.shape, generator=generator) * 0.1)
        return policy

    return make
