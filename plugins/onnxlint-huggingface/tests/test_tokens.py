import json

import pytest

from onnxlint.cli.main import run

# Four tokens, and six positions.
ENCODER = """
    encoder (int64[batch,length] input_ids) => (float[batch,length,1] hidden)
    <float[4,1] words = {1,2,3,4}, float[6,1] places = {1,2,3,4,5,6}, int64[1] zero = {0}> {
        embedded = Gather(words, input_ids)
        end = Shape<start = 1>(input_ids)
        used = Slice(places, zero, end)
        hidden = Add(embedded, used)
    }"""
DECODER = ENCODER.replace("input_ids) =>", "input_ids, float[batch,9,1] encoder_hidden_states) =>")
GENERATOR = ENCODER.replace("hidden", "logits")
WORDS = {"a": 0, "b": 1, "c": 2, "d": 3}


def tokenizer(vocab=WORDS, **more):
    return {"model": {"vocab": vocab}, **more}


def test_a_folder_that_works(lint):
    files = {
        "tokenizer": tokenizer(added_tokens=[{"id": 3, "content": "d"}], padding={"pad_id": 0}),
        "tokenizer_config": {"model_max_length": 6, "added_tokens_decoder": {"3": {}}},
        "config": {"pad_token_id": -1, "eos_token_id": [2, 3], "bos_token_id": None},
    }
    assert lint(ENCODER) == lint(ENCODER, **files) == []


def test_an_embedding_with_spare_rows(lint):
    assert lint(ENCODER, tokenizer=tokenizer({"a": 0})) == []


def test_a_larger_vocabulary_is_one_finding(lint, line_of):
    [finding] = lint(ENCODER, tokenizer=tokenizer(WORDS | {"f": 5, "e": 4}))
    assert line_of(finding) == ("tokenizer.json", '"e": 4')
    assert finding.message == (
        'the tokenizer gives the id 4 for "e", and 1 more up to 5, but "input_ids" takes ids up '
        'to 3, for the rows of "words"'
    )


@pytest.mark.parametrize(
    ("name", "content", "line"),
    [
        ("tokenizer", tokenizer(added_tokens=[{"content": "<x>", "id": 4}]), '"id": 4'),
        ("tokenizer", tokenizer(added_tokens=[{"content": "<x>", "id": 1}]), '"id": 1'),
        ("tokenizer", tokenizer([[word, 0.0] for word in "abcde"]), "["),
        ("tokenizer", tokenizer(padding={"pad_id": 4}), '"pad_id": 4'),
        ("tokenizer", tokenizer(post_processor={"sep": ["</s>", 4]}), "4"),
        ("tokenizer", tokenizer(post_processor={"special_tokens": {"s": {"ids": [4]}}}), "4"),
        ("tokenizer_config", {"added_tokens_decoder": {"4": {"content": "<x>"}}}, '"4": {'),
        ("added_tokens", {"<x>": 4}, '"<x>": 4'),
        ("vocab", WORDS | {"e": 4}, '"e": 4'),
        ("vocab_txt", b"a\r\nb\r\nc\r\nd\r\ne\r\n", "e"),
    ],
)
def test_each_source_of_ids(lint, line_of, name, content, line):
    [finding] = lint(ENCODER, **{name: content})
    assert "the id 4" in finding.message and line_of(finding)[1] == line


def test_a_vocabulary_in_lines_that_fits(lint):
    assert lint(ENCODER, vocab_txt="a\n\u2028\n\x0c\nd\n".encode()) == []


@pytest.mark.parametrize(
    ("name", "content", "line"),
    [
        ("config", {"vocab_size": 9, "pad_token_id": 4}, '"pad_token_id": 4'),
        ("config", {"text_config": {"pad_token_id": -5}}, '"pad_token_id": -5'),
        ("generation_config", {"eos_token_id": [3, 7]}, "7"),
        ("genai_config", {"model": {"eos_token_id": 4}}, '"eos_token_id": 4'),
    ],
)
def test_a_special_id(lint, line_of, name, content, line):
    [finding] = lint(ENCODER, **{name: content})
    assert line_of(finding) == (f"{name}.json", line) and "up to 3" in finding.message


def test_ids_that_only_generation_feeds(lint):
    config = {"text_config": {"bos_token_id": 49406, "eos_token_id": 49407}}
    assert lint(ENCODER, config=config) == []
    assert lint(GENERATOR, config=config | {"architectures": ["BertForMaskedLM"]}) == []
    [finding] = lint(GENERATOR, config=config | {"architectures": ["GPT2LMHeadModel"]})
    assert "bos_token_id is 49406" in finding.message and "1 more such id" in finding.message


@pytest.mark.parametrize(
    ("key", "make", "severity"),
    [
        ("forced_decoder_ids", lambda id_: [[9, None], [8, id_]], "error"),
        ("forced_bos_token_id", lambda id_: id_, "error"),
        ("no_timestamps_token_id", lambda id_: id_, "error"),
        ("lang_to_id", lambda id_: {"a": 0, "b": id_}, "error"),
        ("task_to_id", lambda id_: {"translate": id_}, "error"),
        ("bad_words_ids", lambda id_: [[], [0, id_]], "error"),
        ("sequence_bias", lambda id_: [[[0, id_], 50.0]], "error"),
        ("suppress_tokens", lambda id_: [-1, id_], "warning"),
    ],
)
def test_each_id_of_generation(lint, line_of, key, make, severity):
    assert lint(DECODER, generation_config={key: make(3), "alignment_heads": [[9, 9]]}) == []
    [finding] = lint(DECODER, generation_config={key: make(4)})
    assert finding.severity == severity and finding.message.startswith(key)
    assert line_of(finding)[1].endswith("4")


STEP = """g (int64[1,1] input_ids, float[1,1,past,1] "past_key_values.0.key") => (float[?] logits)
    <float[6] table = {1, 2, 3, 4, 5, 6}> {
    place = Shape<start = 2, end = 3>("past_key_values.0.key")  logits = Gather(table, place) }"""


@pytest.mark.parametrize("model", [DECODER, STEP], ids=["whole", "step"])
def test_generating_past_the_positions(lint, line_of, model):
    """The last token is never fed, so six positions give seven."""
    for key, most in (("max_length", 7), ("max_new_tokens", 6)):
        assert lint(model, generation_config={"max_length": 99, key: most}) == []
        [finding] = lint(model, generation_config={key: most + 1})
        assert line_of(finding) == ("generation_config.json", f'"{key}": {most + 1}')
        assert lint(ENCODER) == []


MASK_TOKEN = {"id": 4, "content": "<mask>", "special": True}


@pytest.mark.parametrize(
    ("files", "severity"),
    [
        ({"tokenizer": tokenizer(WORDS | {"<mask>": 4}, added_tokens=[MASK_TOKEN])}, "warning"),
        ({"added_tokens": {"<unk>": 4}, "tokenizer_config": {"unk_token": "<unk>"}}, "warning"),
        (
            {
                "added_tokens": {"<unk>": 4},
                "special_tokens_map": {"unk_token": {"content": "<unk>"}},
            },
            "warning",
        ),
        ({"tokenizer": tokenizer(added_tokens=[MASK_TOKEN], padding={"pad_id": 4})}, "error"),
        ({"tokenizer": tokenizer(added_tokens=[MASK_TOKEN, {"id": 5, "content": "e"}])}, "error"),
    ],
)
def test_a_token_past_the_table_that_is_only_special(lint, files, severity):
    assert [finding.severity for finding in lint(ENCODER, **files)] == [severity]


def test_the_start_id_is_the_decoders(lint):
    config = {"is_encoder_decoder": True, "decoder_start_token_id": 4}
    assert lint(ENCODER, config=config) == []
    assert len(lint(DECODER)) == 1


def test_a_decoder_with_a_vocabulary_of_its_own(lint):
    config = {"text_encoder": {"vocab_size": 5}, "decoder": {"vocab_size": 4}}
    assert lint(DECODER, config=config, tokenizer=tokenizer(WORDS | {"e": 4})) == []
    assert len(lint(DECODER, config={"vocab_size": 5})) == 1


@pytest.mark.parametrize(
    ("name", "content", "line"),
    [
        ("tokenizer_config", {"model_max_length": 7}, '"model_max_length": 7'),
        ("tokenizer_config", {"model_max_length": "7"}, '"model_max_length": "7"'),
        ("sentence_bert_config", {"max_seq_length": 7}, '"max_seq_length": 7'),
        ("tokenizer", {"truncation": {"max_length": 7}}, '"max_length": 7'),
        ("tokenizer", {"padding": {"strategy": {"Fixed": 7}}}, '"Fixed": 7'),
    ],
)
def test_a_length_past_the_positions(lint, line_of, name, content, line):
    [finding] = lint(ENCODER, dims={"length": 2}, **{name: content})
    assert line_of(finding)[1] == line and "is 7, but length must be at most 6" in finding.message
    assert lint(DECODER) == []


def test_a_length_past_a_fixed_one(lint):
    fixed = ENCODER.replace("length", "5")
    assert lint(fixed, tokenizer_config={"model_max_length": 5}) == []
    [finding] = lint(fixed, tokenizer_config={"model_max_length": 6})
    assert "int64[batch,5]" in finding.message


@pytest.mark.parametrize("length", [int(1e30), 1e30, 2**63 - 1, float("inf"), None, "long"])
def test_a_length_that_is_not_set(lint, length):
    assert lint(ENCODER, tokenizer_config={"model_max_length": length}) == []


def test_only_the_folder_onnx_has_its_parents_files(lint):
    assert lint(ENCODER, at="other/model.onnx", config={"pad_token_id": 4}) == []
    assert len(lint(ENCODER, at="model.onnx")) == 1


def test_a_file_from_windows_reads_the_same(lint):
    text = json.dumps({"é": '"pad_token_id": 0', "pad_token_id": 4}, indent=2, ensure_ascii=False)
    [clean] = lint(ENCODER, config=text.encode())
    assert clean.source.line == 3
    assert lint(ENCODER, config=text.replace("\n", "\r\n").encode("utf-8-sig")) == [clean]


def test_the_last_of_two_equal_keys_counts(lint):
    [finding] = lint(ENCODER, config=b'{"pad_token_id": 0,\n"pad_token_id": 4}')
    assert finding.source.line == 2


@pytest.mark.parametrize(
    ("content", "line", "said"),
    [
        (b'{\n"a": 1\n"b": 2}', 3, "line 3, column 1"),
        (b"", 1, "not JSON"),
        (b'{\n"\xe9": 1}', 2, "not UTF-8"),
        (b"[]", 1, "no JSON object"),
        (b"[" * 200_000, 1, "nested too deeply"),
        (b"version https://git-lfs.github.com/spec/v1\n", 1, "Git LFS"),
    ],
    ids=lambda each: str(each)[:20],
)
def test_a_file_that_cannot_be_read(lint, content, line, said):
    [finding] = lint(ENCODER, tokenizer=content)
    assert (finding.rule, finding.source.line) == ("huggingface/invalid-file", line)
    assert said in finding.message


def test_another_programs_configuration(lint):
    plain, commented = ENCODER.replace("input_ids", "x"), b'{"port": 80 // Or 8080.\n}'
    assert lint(plain, config=commented) == []
    assert len(lint(ENCODER)) == 1
    assert len(lint(plain, config=commented.replace(b"port", b"model_type"))) == 1
    assert len(lint(plain, config=commented, tokenizer_config={})) == 1


POSITIONS = """g (int64[1,new] input_ids, int64[1,new] position_ids) => (float[1,new] y)
    <float[6] table = {1, 2, 3, 4, 5, 6}> { y = Gather(table, position_ids) }"""
MASK = """g (int64[1,new] input_ids, int64[1,total] attention_mask) => (int64[1,total] y)
    <int64[6] table = {1, 2, 3, 4, 5, 6}, int64[1] zero = {0}> {
    total = Shape<start = 1>(attention_mask)
    places = Slice(table, zero, total)
    y = Add(attention_mask, places)
}"""


@pytest.mark.parametrize(("model", "said"), [(POSITIONS, "6 positions"), (MASK, "at most 6")])
def test_a_limit_that_shows_only_in_the_positions_or_the_mask(lint, model, said):
    assert lint(model, tokenizer_config={"model_max_length": 6}) == []
    [finding] = lint(model, tokenizer_config={"model_max_length": 7})
    assert said in finding.message


def test_a_baseline_accepts_nothing_worse(lint, tmp_path):
    def check(*flags):
        baseline = ["--baseline", str(tmp_path / "baseline.json"), "--isolated"]
        return run([str(tmp_path), "--select", "huggingface", *baseline, *flags])

    files = {"tokenizer": tokenizer(WORDS | {"e": 4}), "tokenizer_config": {"model_max_length": 8}}
    lint(ENCODER, **files)
    assert (check("--update-baseline"), check()) == (0, 0)
    lint(ENCODER.replace("[6,1] places = {1,2,3,4,5,6}", "[2,1] places = {1,2}"), **files)
    assert check() == 1
    lint(ENCODER, tokenizer=tokenizer(WORDS | {"e": 4, "f": 5}))
    assert check() == 1
    lint(ENCODER, tokenizer=b"version https://git-lfs.github.com/spec/v1")
    assert check("--update-baseline") == 2
