"""The embedded engine refuses from a config alone."""

import pytest

from voirdire import InputError

transformers = pytest.importorskip("transformers")


@pytest.mark.parametrize(
    ("kind", "more", "cause"),
    [
        ("llama4_text", {}, "chunked"),
        ("qwen3_next", {}, "other than"),
        ("falcon_h1", {"num_hidden_layers": 1}, "other than"),
        ("gpt_oss", {"num_hidden_layers": 2}, "sinks"),
        ("llama", {"quantization_config": {"quant_method": "awq"}}, "quantised"),
        ("llama", {"num_hidden_layers": 1, "vocab_size": 10**9}, "GB of memory"),
    ],
)
def test_a_model_is_refused_before_its_weights_are_needed(kind, more, cause):
    from voirdire.client.engine.hardware import best_hardware
    from voirdire.client.engine.model import load

    transformers.AutoConfig.for_model(kind, **more).save_pretrained("model")
    with pytest.raises(InputError, match=f"{cause}.*vllm serve model"):
        load("model", best_hardware())
