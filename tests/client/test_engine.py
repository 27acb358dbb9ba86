"""The embedded engine against plain `transformers`."""

import copy
import json
from pathlib import Path

import pytest

import voirdire
from voirdire import InputError
from voirdire.types import Decoding, Failure, Key, Message, Request

torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")
pytestmark = pytest.mark.real_model

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
PROMPTS = [
    "Name one animal.",
    "Name one animal that lives in the sea and has eight arms.",
    "Name one animal.",
    "What is 12 + 30? " + "Think it over with care. " * 60,
]


@pytest.fixture(scope="module")
def tokenizer():
    return transformers.AutoTokenizer.from_pretrained(MODEL)


@pytest.fixture(scope="module")
def plain():
    return transformers.AutoModelForCausalLM.from_pretrained(MODEL, dtype=torch.float32).eval()


def engine(plain, tokenizer, capacity=2048):
    from voirdire.client.engine.batch import Batch

    return Batch(copy.deepcopy(plain), tokenizer, "test", capacity)


def ask(*turns, seed=0, **decoding):
    roles = ("user", "assistant")
    messages = tuple(Message(roles[i % 2], text) for i, text in enumerate(turns))
    settings = {"temperature": 0, "max_tokens": 6, "top_logprobs": 5} | decoding
    return Request("test", "item", Key("c"), messages, Decoding(**settings), seed)


def run(batch, requests):
    jobs = [batch.job(request) for request in requests]
    batch.waiting += jobs
    replies = {}
    while batch.waiting or batch.running:
        replies |= batch.step()
    return [(job, replies[job]) for job in jobs]


def assert_equals_plain_pass(plain, job, tolerance=1e-3):
    with torch.no_grad():
        logits = plain(torch.tensor([job.prompt + job.written])).logits[0]
    expected = logits[len(job.prompt) - 1 : -1].log_softmax(-1)
    for row, token, (own, top) in zip(expected, job.written, job.logprobs, strict=True):
        assert own == pytest.approx(float(row[token]), abs=tolerance)
        assert [p for _, p in top] == pytest.approx(row.topk(5).values.tolist(), abs=tolerance)


def test_a_model_that_overflows_gives_an_error_and_no_reply(plain, tokenizer, monkeypatch):
    batch = engine(plain, tokenizer)
    logits = torch.tensor([[0.0, float("inf"), 1.0]])
    monkeypatch.setattr(batch.network, "next_logprobs", lambda paths: logits.log_softmax(-1))
    with pytest.raises(FloatingPointError, match="NaN"):
        run(batch, [ask("Hello")])


def test_batched_and_cached_logprobs_equal_a_plain_forward_pass(plain, tokenizer):
    batch = engine(plain, tokenizer)
    paths = run(batch, [ask(p, seed=i, temperature=0.8) for i, p in enumerate(PROMPTS)])
    before = batch.network.tokens_computed
    turns = [
        (p, reply.text, "Is that right?") for p, (_, reply) in zip(PROMPTS, paths, strict=True)
    ]
    ratings = run(batch, [ask(*conversation, max_tokens=1) for conversation in turns])
    for job, _ in paths + ratings:
        assert_equals_plain_pass(plain, job)
    # The ratings paid only for their own turn.
    assert batch.network.tokens_computed - before <= 25 * len(PROMPTS)
    assert ratings[-1][1].usage.cached > 360


def test_bfloat16_stays_close_to_float32(plain, tokenizer):
    [(job, _)] = run(engine(copy.deepcopy(plain).bfloat16(), tokenizer), [ask(PROMPTS[0])])
    assert_equals_plain_pass(plain, job, tolerance=0.4)


@pytest.mark.parametrize("kind", ["llama", "phi"])  # Without and with a bias in the last layer.
def test_rounding_does_not_give_a_close_verdict_to_the_first_label(tokenizer, kind):
    model = tiny(kind, tokenizer, tie_word_embeddings=False).bfloat16()
    first, second = tokenizer.convert_tokens_to_ids(["A", "B"])
    head = model.get_output_embeddings()
    head.register_forward_pre_hook(lambda _, inputs: torch.ones_like(inputs[0]))
    head.weight.data.zero_()
    head.weight.data[[first, second], 0] = 20
    head.weight.data[second, 1] = 1 / 32
    if head.bias is not None:
        head.bias.data[[first, second]] = 1
    rounded = model(torch.tensor([[1]])).logits[0, 0]
    assert rounded[first] == rounded[second]
    [(_, reply)] = run(engine(model, tokenizer), [ask("Which?", max_tokens=1)])
    (_, won), (_, lost) = reply.tokens[0].top[:2]
    assert (reply.text, won - lost) == ("B", pytest.approx(1 / 32, abs=1e-4))


def test_greedy_text_equals_generate(plain, tokenizer):
    for job, reply in run(engine(plain, tokenizer), [ask(p, max_tokens=12) for p in PROMPTS[:2]]):
        output = plain.generate(torch.tensor([job.prompt]), max_new_tokens=12, do_sample=False)
        assert reply.text == tokenizer.decode(
            output[0, len(job.prompt) :], skip_special_tokens=True
        )


def test_a_sample_depends_on_its_seed_and_not_on_its_batch(plain, tokenizer):
    batch = engine(plain, tokenizer)
    requests = [ask(PROMPTS[0], seed=seed, temperature=1.0) for seed in range(6)]
    together = [reply.text for _, reply in run(batch, requests)]
    assert len(set(together)) > 3
    assert run(batch, requests[2:3])[0][1].text == together[2]
    narrow = [ask(PROMPTS[0], seed=seed, temperature=1.0, top_p=0.001) for seed in range(3)]
    assert len({reply.text for _, reply in run(batch, [*narrow, ask(PROMPTS[0])])}) == 1


def test_stops_limits_and_overlong_prompts(plain, tokenizer):
    batch = engine(plain, tokenizer)
    [(_, cut)] = run(batch, [ask("Count to ten.", max_tokens=4)])
    word = cut.text.split()[-1]
    [(_, stopped)] = run(batch, [ask("Count to ten.", max_tokens=9, stop=(word,))])
    assert (cut.finish, stopped.finish) == ("truncated", "stop")
    assert stopped.text == cut.text.partition(word)[0]
    assert isinstance(batch.job(ask("word " * 9000)), Failure)


def tiny(kind, tokenizer, **more):
    torch.manual_seed(0)
    config = transformers.AutoConfig.for_model(
        kind,
        vocab_size=len(tokenizer),
        hidden_size=32,
        intermediate_size=64,
        num_hidden_layers=2,
        num_attention_heads=4,
        num_key_value_heads=2,
        head_dim=8,
        initializer_range=0.2,
        **more,
    )
    return transformers.AutoModelForCausalLM.from_config(config).eval()


@pytest.mark.parametrize(
    ("kind", "more"),
    [
        ("qwen2", {}),
        ("qwen3", {}),
        ("mistral", {"sliding_window": 16}),
        (
            "gemma3_text",
            {"sliding_window": 16, "layer_types": ["sliding_attention", "full_attention"]},
        ),
    ],
)
def test_other_architectures_stay_exact_in_a_cache_that_is_too_small(tokenizer, kind, more):
    model = tiny(kind, tokenizer, **more)
    requests = [ask(f"Question {i}?", seed=i, temperature=1.0, max_tokens=70) for i in range(6)]
    batch = engine(model, tokenizer, capacity=160)
    for job, _ in run(batch, requests) + run(batch, [ask(PROMPTS[-1])]):
        assert_equals_plain_pass(model, job)
    assert batch.network.trie.pinned == 0


def test_an_architecture_that_would_come_out_wrong_is_refused(tokenizer):
    model = tiny("lfm2", tokenizer, layer_types=["conv", "full_attention"])
    with pytest.raises(InputError, match="--base-url"):
        engine(model, tokenizer)


def test_a_folder_without_a_model_is_named():
    Path("empty").mkdir()
    with pytest.raises(InputError, match="Cannot load `empty`"):
        voirdire.audit("pairwise", model="local/empty")


def test_every_audit_runs_end_to_end_on_a_real_model(cli):
    done = cli(
        "audit",
        "--model",
        f"local/{MODEL}",
        "--size",
        "tiny",
        "--limit",
        6,
        "--max-tokens",
        96,
        "--out",
        "run",
    )
    # A model this small may never keep to one audit's form, which stops that audit.
    assert done.exit_code in (0, 3)
    summary = json.loads(Path("run/summary.json").read_text())
    audits = summary["audits"]
    assert list(audits) == [
        "pairwise",
        "options",
        "templates",
        "cisc",
        "calibration",
        "cct",
        "decisions",
    ]
    assert (audits["pairwise"]["counts"]["calls"], audits["cct"]["counts"]["calls"]) == (12, 18)
    assert not any(found["counts"]["failed"] for found in audits.values())
    assert audits["calibration"]["metrics"]["mean_confidence"]["value"] > 0
    assert f"{MODEL}@" in Path("run/report.md").read_text()
    assert voirdire.report("run").summary == summary
