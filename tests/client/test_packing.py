from types import SimpleNamespace

import pytest

torch = pytest.importorskip("torch")
network = pytest.importorskip("voirdire.client.engine.network")


@pytest.mark.parametrize(
    "operations",
    [
        torch.ops.mkldnn,
        SimpleNamespace(),
        SimpleNamespace(_reorder_linear_weight=lambda weight: weight),
        SimpleNamespace(
            _reorder_linear_weight=lambda weight, rows: weight,
            _linear_pointwise=lambda x, weight, *rest: x @ weight.T,
        ),
    ],
    ids=["as it is", "gone", "other arguments", "other meaning"],
)
def test_a_layer_computes_the_same_whatever_became_of_torchs_private_calls(monkeypatch, operations):
    monkeypatch.setattr(torch.ops, "mkldnn", operations)
    layer, x = torch.nn.Linear(8, 4), torch.ones(3, 8)
    with torch.inference_mode():
        expected = layer(x)
        network._pack_weights(SimpleNamespace(base_model=layer))
        assert torch.allclose(layer(x), expected, atol=1e-5)
