"""What each key of [transform NAME] does to an event, and what `check` says of a mistake."""

import hmac
import json
import re

import pytest
from harness import ROOT, call

SECRET = "the fleet's own secret"
ARCHIVE = "[plugin jsonl]\nfile = out\n"
VISA = "4111111111111111"
KEY = "sk-ant-api03-" + "aB3_x-" * 8


def hashed(text):
    return "hmac:" + hmac.digest(SECRET.encode(), text.encode(), "sha256").hex()[:32]


def through(host, keys, *events):
    (host.folder / "out").unlink(missing_ok=True)
    host.configure(f"{ARCHIVE}[transform t]\n{keys}\n", f"hash_secret = {SECRET}")
    host.run(
        b"".join((e if isinstance(e, str) else json.dumps(e)).encode() + b"\n" for e in events)
    )
    return host.read_json("out")


def started(given, **fields):
    return {"type": "ToolCallStarted", "input": given, **fields}


def inputs(host, keys, *given):
    return [event["input"] for event in through(host, keys, *map(started, given))]


def test_the_manuals_first_example(host):
    page = (ROOT / "docs/transforms.md").read_text()
    ini, event = re.search(r"<<'END'\n(.*?)END.*?<<'END'\n(.*?)END", page, re.DOTALL).groups()
    host.ini.write_text("[host]\nstate_dir = state\n" + ini)
    got = json.loads(host.run(event).stdout)
    assert got["input"] == {"note": "receipt to [email]"}
    assert got["labels"]["site"] == "paris" and got["labels"]["user"].startswith("hmac:")


def test_remove_finds_every_spelling_of_a_member(host):
    cases = [
        ({"card": 1, "a": [1.50]}, {"a": [1.5]}),
        ({"a": {"card": 1}, "cards": "card"}, {"a": {"card": 1}, "cards": "card"}),
        ([{"card": 1}, {"card": 2, "b": 3}, 4], [{}, {"b": 3}, 4]),
        ({"pay": [{"to": {"iban": "x", "n": 1}}]}, {"pay": [{"to": {"n": 1}}]}),
        ({"pay.to": {"iban": "x"}, "pay.to.iban": "y"}, {"pay.to": {}}),
        ({"rows": ["a", "b", "c"]}, {"rows": ["a", None, "c"]}),
        ({"clé": 1, "b": 2}, {"b": 2}),
        ('{"card": "x", "b": "é\\n"}', '{"b":"é\\n"}'),
        ('{"b": 1, "card": "4111 11', "[masked]"),
        ("{'card': 'x'}", "[masked]"),
        ("a card", "a card"),
    ]
    keys = "remove = input.card, input.pay.to.iban, input.rows.1, input.clé"
    assert inputs(host, keys, *(given for given, _ in cases)) == [left for _, left in cases]
    twice = r'{"type":"ToolCallStarted","input":{"\u0063ard":1,"n":1e999999,"c\u0061rd":2}}'
    through(host, keys, twice)
    assert '"input":{"n":1e999999}' in host.read("out")


def test_a_field_goes_under_its_other_names_and_in_any_type(host):
    events = [
        call(agentName="ann", Labels={"user": "ann", "team": "a"}),
        {"type": "Mine", "error": {"who": "ann"}, "agent_name": "ann", "input": {"card": "ann"}},
        {"type": "ToolCallComplete", "error": "ann", "agent_name": "ann", "who": {"is": "ann"}},
        call(request_id={"of": "ann"}, labels={"user": "ann"}),
    ]
    keys = "remove = agent_name, error, labels.user, input.card, extra.who.is, request_id"
    first, _, _, last = through(host, keys, *events)
    assert "ann" not in host.read("out")
    assert first["labels"] == {"team": "a"} and "labels" not in last


def test_whole_groups_are_removed(host):
    (event,) = through(host, "remove = labels, input, extra", started([1], labels={"a": "b"}, c=1))
    assert event["input"] == {} and not {"labels", "c"} & set(event)


def test_hashes_are_hmacs_and_are_not_hashed_again(host):
    keys = "hash = labels.user, input.who, extra.n, agent_id"
    long = "é" * 100
    events = [started({"who": who}, labels={"user": "ann"}, n=7) for who in ("ann", long, "", None)]
    once = through(host, keys, *events, call(agent_id="b", parent_agent_id="a", root_agent_id="a"))
    assert [e["input"]["who"] for e in once[:4]] == [hashed("ann"), hashed(long), "", None]
    assert (once[1]["labels"]["user"], once[1]["n"]) == (hashed("ann"), hashed("7"))
    assert once[4]["parent_agent_id"] == once[4]["root_agent_id"] == hashed("a")
    assert through(host, keys, *once) == once


def test_many_values_keep_their_own_hashes(host):
    users = [f"user{n % 5000}" for n in range(10000)]
    events = through(host, "hash = extra.u", *({"type": "T", "u": user} for user in users))
    assert [event["u"] for event in events] == [hashed(user) for user in users]


@pytest.mark.parametrize("keys", ["hash = id", "mask = emails"])
def test_hidden_ids_are_still_told_apart(host, keys):
    ids = ["ann@example.org", "bob@example.org", "ann@example.org"]
    events = through(host, keys, *(call(id=one) for one in ids))
    assert [event["id"] for event in events] == [hashed(one) for one in ids[:2]]


def test_a_set_id_is_what_repeats_are_known_by(host):
    events = [{"type": "T", "r": r} for r in (1, 1, 2)] + [{"type": "T"}] * 2
    ids = [event.get("id") for event in through(host, "set.id = r{extra.r}", *events)]
    assert ids == ["r1", "r2", None, None]


def test_set_and_the_order_of_lines_and_sections(host):
    keys = """
        set.labels.Site = paris
        set.labels.who = {service}/{labels.user}
        hash = labels.user
        set.extra.copy.of = "{labels.user} \\" ;"
        set.provider = acme
        [transform later]
        when = labels.Site == "paris" and service ~ "s*p"
        set.input.seen = yes
    """
    tool, other = through(host, keys, started({}, service="shop", labels={"user": "ann"}), call())
    assert tool["labels"] == {"user": hashed("ann"), "Site": "paris", "who": "shop/ann"}
    assert tool["copy"] == {"of": hashed("ann") + ' " ;'} and tool["input"] == {"seen": "yes"}
    assert "provider" not in tool and other["provider"] == "acme"
    assert other["labels"] == {"Site": "paris"} and not {"copy", "input"} & set(other)


def test_on_when_and_drop(host):
    keys = 'on = Mine, tool_call_started\nwhen = service == "probe"\ndrop = true'
    types = ["Mine", "Other", "ToolCallStarted", "ToolCallComplete"]
    events = [{"type": name, "service": service} for service in ("probe", "x") for name in types]
    left = [event["type"] for event in through(host, keys, *events)]
    assert left == ["Other", "ToolCallComplete", *types]
    assert "transform t: 0 changed, 2 dropped" in host.run(events).stderr


def test_a_new_model_is_a_new_price(host):
    usage = {"input_tokens": 1_000_000, "output_tokens": 0}
    bare = {"type": "ModelCallComplete", "model": "claude-haiku-4-5", "usage": usage}
    (from_edge,) = through(host, "set.labels.a = b", bare)
    billed = bare | {"cost_usd": 9}
    events = through(host, "set.model = claude-opus-4-6", bare, from_edge, billed)
    assert from_edge["cost_usd"] == 1 and [event["cost_usd"] for event in events] == [5, 5, 9]
    (hidden,) = through(host, "hash = model", from_edge)
    assert hidden["cost_usd"] == 1 and "haiku" not in host.read("out")


MASKED = {
    f"{VISA}, 5555 5555 5555 4444 123 or 3782-822463-10005.": "[card], [card] 123 or [card].",
    "4111\u00a01111\u00a01111\u00a01111": "[card]",
    f"n=12 {VISA}": "n=12 [card]",
    "to <Ann.O'Neil+x@mail.example.co.uk>, 'josé@exämple.de'.": "to <[email]>, '[email]'.",
    "宛先はann@example.jpです": "宛先は[email]です",
    f"key={KEY} AKIAIOSFODNN7EXAMPLE ghp_{'a1' * 18}": "key=[api_key] [api_key] [api_key]",
    "Authorization: Bearer abc123def456ghi789": "Authorization: Bearer [api_key]",
    "a -----BEGIN RSA PRIVATE KEY-----\nMII-x\n-----END RSA PRIVATE KEY----- b": "a [api_key] b",
    rf'{{"a":"x\n{KEY}\\n{VISA}","b":"ann\u0040example.org"}}': (
        r'{"a":"x\n[api_key]\\n[card]","b":"[email]"}'
    ),
    r'"hi\nann@example.org"': '"hi[email]"',
    f"/?to=ann%40example.org&c=%22{VISA}%22": "/?to=[email]&c=%22[card]%22",
}
UNMASKED = [
    "4111111111111112",
    f"0.{VISA}",
    f"a{VISA} {VISA}f {VISA}00000",
    "1790000000000000004 2027-01-04 12:00:00 41111111-1111-1111-1111-111111111111",
    "claude-3-5-sonnet@20240620 react@18.2.0 @ann a@b",
    "task-runner-with-a-very-long-name-1 sk-learn-is-a-library-for-python hf_hub_download",
    "the bearer of-very-bad-news-indeed",
]


def test_ready_masks(host):
    keys = "mask = api_keys, cards, emails"
    texts = [*MASKED, *UNMASKED]
    assert inputs(host, keys, *texts) == [*MASKED.values(), *UNMASKED]
    errors = through(host, keys, *({"type": "ModelCallFailed", "error": text} for text in texts))
    assert [event["error"] for event in errors] == [*MASKED.values(), *UNMASKED]


@pytest.mark.parametrize(
    "secret", ["a@b.cd", VISA, KEY, "AIza" + "x" * 35, "eyJ" + "abcdefgh." * 2]
)
def test_a_secret_is_found_at_any_offset(host, secret):
    texts = [" " * before + secret + " " * after for before in range(36) for after in (0, 3)]
    events = [{"type": "ModelCallFailed", "error": text} for text in texts]
    through(host, "mask = api_keys, cards, emails", *events)
    assert host.read("out").count("]") == len(texts) and secret not in host.read("out")


def test_a_mask_covers_all_text_but_the_spans_ids(host):
    mail = "ann@example.org"
    event = started({mail: [{"n": int(VISA)}, 1.50]}, tool_name=mail, labels={"a": mail}, x=[mail])
    (got,) = through(host, "mask = cards, emails", event | {"span_id": VISA})
    assert got["input"] == {"[email]": [{"n": "[card]"}, 1.5]} and got["span_id"] == VISA
    assert mail not in host.read("out")


def test_own_patterns_in_one_field(host):
    keys = r"mask.input.q = /acme-\d{2,}/i, /pw=\K\S+/, /C:\\Users\\\w+/, /^a\/b$/, /mask|x*/"
    texts = ["ACME-12 pw=s3 é", r"C:\Users\nick\f", "a/b"]
    once = inputs(host, keys, *({"q": text, "r": text} for text in texts))
    assert [one["q"] for one in once] == ["[masked] pw=[masked] é", r"[masked]\f", "[masked]"]
    assert [one["r"] for one in once] == texts and inputs(host, keys, *once) == once


@pytest.mark.parametrize("pattern", [r"(a+)+\d", r"(a|aa)*\d", r"(?=.*\d)a", r"(?:a|b)*?[cd]"])
def test_a_slow_pattern_masks_the_rest(host, pattern):
    host.configure(f"{ARCHIVE}[transform t]\nmask.input = /{pattern}/")
    done = host.command("run", stdin=[started("a" * 300_000), started("fine")], timeout=60)
    assert [event["input"] for event in host.read_json("out")] == ["[masked]", "fine"]
    assert "too slow" in done.stderr and "aaaa" not in done.stderr


PLAIN = 'service,team\nshop,"Sales, ""EU"""\ncafé,Food\n7,Seven\n'
SAVED = {
    "plain": PLAIN.encode(),
    "excel": PLAIN.replace("\n", "\r\n").encode("utf-8-sig"),
    "old mac": PLAIN.replace("\n", "\r").encode()[:-1],
    "unicode text": 'shop\t"Sales, ""EU"""\r\ncafé\tFood\r\n7\tSeven\r\n'.encode("utf-16"),
    "semicolons": 'Teams, 2027;;\n;;\nshop;Sales, "EU";\ncafé ; Food;\n7;Seven;\nx;;\n'.encode(),
    "wide": 'Team,n,Service\n"Sales, ""EU""",1,shop\nFood,,cafe\u0301\nSeven,3,7\n,4,x'.encode(),
    "named separator": 'sep=;\n# note\n"shop";"Sales, ""EU"""\ncafé;Food\n7;Seven'.encode(),
}


@pytest.mark.parametrize("form", SAVED)
def test_a_table_as_spreadsheets_save_it(host, form):
    (host.folder / "teams.csv").write_bytes(SAVED[form])
    keys = "set.labels.team = none\nlookup.labels.team = extra.of.service, teams.csv"
    names = ["shop", "café", 7, "x", None]
    events = through(host, keys, *({"type": "T", "of": {"service": name}} for name in names))
    teams = [event["labels"]["team"] for event in events]
    assert teams == ['Sales, "EU"', "Food", "Seven", "none", "none"]


BAD_TABLES = {
    b"a,b\nc,d,e\n": "2:5: expected two columns",
    b"service,team\nc,d,e\n": "2:5: expected two columns",
    b"a,b\nc\n": "2:1: expected a key, the separator",
    b"a,b\n,d\n": "2:2: the row has no key",
    b"a,b\nc,d\na,e\n": "3:1: this key has another value on line 1",
    b'a,b\nc,"d\n': "2:3: a double quote is not closed",
    b"a,b\r\ncaf\xe9,d\r\n": "2:4: the text is not UTF-8",
    b"a,b;c\n": "1:1: more than one character",
    b"service,team\n": "1:1: expected rows",
}
MISTAKES = {
    "remove = error, modle": '17: remove: an event has no field "modle"; did you mean',
    "remove = error input": "16: remove: expected a comma",
    "remove = input.a[0]": "17: remove: expected a comma",
    "remove =": "9: remove: expected a field's name",
    "remove = error, id": "17: remove: without its id",
    "hash = usage": "8: hash: usage cannot be changed",
    "hash = error, span_id": "15: hash: span_id cannot be changed",
    "hash = labels": "8: hash: name one of them",
    "hash = error\non = ModelCallComplete": "8: hash: ModelCallComplete has no field",
    "on = Mine, ToolCalComplete": "12: on: ",
    "on = Amendment": "6: on: an amendment is changed as",
    "when = service = ": "17: when: ",
    "mask = cards, email": "15: mask: expected a /pattern/ between slashes, or a name; did",
    "mask = cards, /a(b/": "19: mask: missing closing parenthesis",
    "mask = /a/b/": "11: mask: expected a comma or the end; inside a pattern",
    "mask = /ab": "8: mask: the pattern has no closing /",
    r"mask = /(a)\1/": "9: mask: a pattern cannot refer back",
    "set.lables.a = b": "5: set.lables.a: an event has no field",
    "set.labels.a = x {modle}": "18: set.labels.a: an event has no field",
    "set.id = 1": "10: set.id: with one id",
    "set.extra.model = x": "5: set.extra.model: model is a built-in field",
    "lookup.labels.a = service": "26: lookup.labels.a: expected a field, a comma and a file",
    "lookup.labels.a = service, no.csv": "28: lookup.labels.a: cannot open",
    "drop = true": "8: drop: this would drop every event",
    "delete = error": '1: unknown key "delete"',
}


@pytest.mark.parametrize(
    ("keys", "models"),
    [
        ("hash = model", [hashed("acme-1"), hashed("acme-2"), ""]),
        ("remove = model", ["", "", ""]),
        ("mask = /acme/", ["[masked]-1", "[masked]-2", ""]),
        ("set.model = own", ["own", "acme-2", ""]),
    ],
)
def test_the_parts_of_a_usage_name_models_too(host, keys, models):
    parts = [{"model": model, "input_tokens": 1} for model in ("acme-1", "acme-2", "")]
    (event,) = through(host, keys, call(model="acme-1", usage={"input_tokens": 9, "parts": parts}))
    assert [part["model"] for part in event["usage"]["parts"]] == models


def test_check_points_at_each_mistake(host):
    for keys, expected in MISTAKES.items():
        host.ini.write_text(f"[transform t]\n{keys}\n")
        stderr = host.command("check", status=2).stderr
        assert f".ini:2:{expected}" in stderr.replace(" [transform t]:", "")
    host.configure("[transform t]\nlookup.labels.team = service, teams.csv")
    for table, expected in BAD_TABLES.items():
        (host.folder / "teams.csv").write_bytes(table)
        assert f"teams.csv:{expected}" in host.command("check", status=2).stderr
    message = host.configure("", "hash_secret = hunter2").command("check", status=2).stderr
    assert "at least 16" in message and "hunter2" not in message


@pytest.mark.parametrize(
    ("sent", "keys", "output", "uncached"),
    [
        (None, "set.provider = xai", 150, 20),
        ("openai", "set.provider = xai\nhash = provider", 150, 20),
        ("xai", "set.provider = acme", 150, 20),
        (None, "set.provider = bedrock", 100, 100),
        (None, 'when = model == "other"\nset.provider = xai', 100, 20),
    ],
)
def test_a_provider_that_is_set_says_what_the_counts_include(host, sent, keys, output, uncached):
    chat = {"prompt_tokens": 10, "completion_tokens": 100}
    chat["completion_tokens_details"] = {"reasoning_tokens": 50}
    vercel = {"inputTokens": 100, "outputTokens": 5, "cachedInputTokens": 80}
    got = through(host, keys, *(call(provider=sent, usage=usage) for usage in (chat, vercel)))
    assert (got[0]["usage"]["output_tokens"], got[1]["usage"]["input_tokens"]) == (output, uncached)
