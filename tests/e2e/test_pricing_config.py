"""[prices], [price NAME], replacement files and reload."""

import json
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest
from harness import ROOT, parse_lines
from test_pricing import (
    CACHED,
    JSONL,
    UNPRICED,
    as_lauren,
    cost,
    costs,
    model_call,
    priced,
    run_end,
)

ARN = "arn:aws:bedrock:us-east-1:123456789012:application-inference-profile/Abc123"
MINE = "[price mine]\ninput = 1\noutput = $2\n"
OWN_FILE = "[prices]\nfile = prices.json\n"


def test_own_rates(host):
    usage = {**CACHED, "cache_write_tokens": 500, "web_searches": 2}
    rates = MINE + "cache_read = 0.1\nthousand_searches = 10\nthousand_requests = 1"
    [event] = priced(host, [model_call(" MINE ", usage)], rates)
    assert (cost(event), event["priced_as"]) == (("0.0238", "computed"), "config:mine")


def test_a_rate_that_is_not_set_stays_as_in_the_file(host):
    events = [model_call("gpt-4o-2024-08-06", CACHED), model_call("gpt-4o-mini")]
    assert costs(host, events, "[price gpt-4o]\ninput = 2") == [
        ("0.00625", "computed"),
        ("0.00021", "computed"),
    ]


def test_own_rates_settle_a_name_that_only_resembles_another(host):
    events = [model_call("claude-opus-4-10", CACHED)]
    by_name = "[price claude-opus-4-10]\ninput = 1\noutput = 2"
    assert costs(host, events, by_name) == [("0.0032", "computed")]
    assert costs(host, events, by_name.replace("4-10", "4-1"))[0][1] == "guessed"


def test_a_missing_rate_is_not_taken_as_free(host):
    events = [model_call("mine"), model_call("mine", {"input_tokens": 1000})]
    assert costs(host, events, "[price mine]\ninput = 1") == [
        ("0.001", "guessed"),
        ("0.001", "computed"),
    ]
    assert costs(host, events, "[price mine]\ndiscount = 5%") == [UNPRICED] * 2


@pytest.mark.parametrize(
    ("alias", "provider", "priced_as"),
    [
        ("claude-opus-4-6", None, "anthropic:claude-opus-4-6"),
        ("claude-opus-4-6", "aws.bedrock", "aws:regional.anthropic.claude-opus-4-6-v1:0"),
        ("claude-opus-4-6", "my-gateway", "anthropic:claude-opus-4-6"),
        ("azure:GPT-4o", "openai", "azure:gpt-4o"),
        ("aws:global.anthropic.claude-opus-4-6-v1:0", None, None),
        ("aws:regional.anthropic.claude-opus-4-6-v1:0", None, None),
        ("mine", None, "config:mine"),
    ],
)
def test_an_alias(host, alias, provider, priced_as):
    sections = f"[price {ARN}]\nalias = {alias}\n{MINE}"
    [event] = priced(host, [model_call(ARN, provider=provider)], sections)
    assert (event["cost_source"], event["priced_as"]) == ("computed", priced_as or alias)


def test_a_plain_name_comes_before_a_glob_and_keys_combine(host):
    sections = """
[price openai:*]
discount = 10%
[price prod-*]
alias = gpt-4o
[price prod-free]
discount = 100 %
[price my-gateway:*]
discount = -2.5%
"""
    events = [
        model_call("prod-chat"),
        model_call("prod-free"),
        model_call("gpt-4o", provider="azure"),
        model_call("gpt-4o", cost_usd=1),
    ]
    assert costs(host, events, sections) == [
        ("0.00315", "computed"),
        ("0", "computed"),
        ("0.0035", "computed"),
        ("1", "reported"),
    ]


def test_a_discount_for_one_service_tier(host):
    sections = "[price azure:*]\ndiscount = 20%\ntier_discount.batch = 50%\n" + MINE
    events = [model_call(provider="azure", service_tier=tier) for tier in ("batch", None, "flex")]
    assert costs(host, [*events, model_call("mine", service_tier="batch")], sections) == [
        ("0.0014", "computed"),
        ("0.0028", "computed"),
        ("0.0028", "guessed"),
        ("0.0012", "guessed"),
    ]


def test_providers_of_the_config(host):
    sections = """
[prices]
default_provider = Azure
provider.My-Gateway = openai
[price azure:*]
discount = 50%
[price my-gateway:*]
discount = -10%
"""
    events = [model_call(), model_call("gemini-3-pro-preview"), model_call(provider="my-gateway")]
    assert [(e["priced_as"], *cost(e)) for e in priced(host, events, sections)] == [
        ("azure:gpt-4o", "0.00175", "computed"),
        ("google:gemini-3-pro-preview", "0.0032", "computed"),
        ("openai:gpt-4o", "0.00385", "computed"),
    ]


def test_preferring_computed_costs_never_trades_a_figure_for_a_guess(host):
    events = [
        model_call(cost_usd=1, agent_id="r"),
        model_call("claude-opus-4-10", cost_usd=2),
        model_call("mine", cost_usd=3),
        run_end(total_cost_usd=4),
    ]
    events = priced(host, events, "[prices]\nprefer = computed")
    assert [(*cost(event), event.get("reported_cost_usd")) for event in events] == [
        ("0.0035", "computed", "1"),
        ("2", "reported", None),
        ("3", "reported", None),
        ("0.0035", "computed", "4"),
    ]


def test_a_sum_with_an_unpriced_call_does_not_replace_a_runs_total(host):
    events = [model_call(agent_id="r"), model_call("mine", agent_id="r"), run_end(total_cost_usd=4)]
    assert costs(host, events, "[prices]\nprefer = computed")[-1] == ("4", "reported")


def test_reading_back_prices_only_what_was_unpriced(host):
    host.configure(JSONL)
    events = [
        model_call("mine", agent_id="r"),
        run_end(),
        as_lauren(model_call("mine", CACHED)),
        model_call(),
    ]
    written = host.run(events).stdout
    assert [cost(event) for event in parse_lines(written)[:3]] == [UNPRICED] * 3
    assert costs(host, written, MINE + "[price gpt-4o]\ndiscount = 50%") == [
        ("0.0012", "computed"),
        ("0.0012", "computed"),
        ("0.0022", "computed"),
        ("0.0035", "computed"),
    ]


@pytest.mark.parametrize(
    ("sections", "message"),
    [
        ("[price m]\ninptu = 1", ':6:1: [price m]: unknown key "inptu"; did you mean "input"?'),
        ("[price m]\ninput = 1,5", ':6:9: [price m]: input: found "1,5"'),
        ("[price m]\ninput = -1", 'input: found "-1"'),
        ("[price m]", ":5:8: [price m]: expected input and output, an alias or a discount"),
        ("[price m]\ndiscount = 0.15", 'discount: found "0.15", expected a percentage'),
        (
            "[price m]\ntier_discount.Batch = 101%",
            ':6:23: [price m]: tier_discount.Batch: found "101%"',
        ),
        ("[price m]\nalias = gtp-4o", ':6:9: [price m]: alias: no price for "gtp-4o"'),
        ("[price m]\nalias = m", 'alias: no price for "m"'),
        ("[prices]\nprefer = mine", "expected one of reported|computed"),
        ("[prices]\ndefault_provider = azrue", 'no provider "azrue"; did you mean "azure"?'),
        ("[prices]\nprovider.gw = opnai", 'provider.gw: the price file has no provider "opnai"'),
        ("[prices]\nfile = none.json", ":6:8: [prices]: file: cannot open"),
    ],
)
def test_a_bad_setting_is_named(host, sections, message):
    assert message in host.configure(sections).command("check", status=2).stderr


def table(*models):
    provider = {"id": "acme", "model_match": {"starts_with": "m"}, "models": models}
    return json.dumps([provider], indent=1)


def entry(name="m1", prices=None, **members):
    return {"id": name, "match": {"equals": name}, "prices": prices or {"input_mtok": 1}, **members}


def million_in(model="m1", **fields):
    return model_call(model, {"input_tokens": 10**6}, **fields)


def test_a_replacement_file_replaces_every_price(host):
    night = {"start_time": "22:00:00+02:00", "end_time": "06:00:00.5Z"}
    prices = [{"prices": {"input_mtok": 2}}, {"constraint": night, "prices": {"input_mtok": 1}}]
    text = table(entry("m1", prices, description="More than we read."))
    (host.folder / "prices.json").write_text("\ufeff" + text.replace("\n", "\r\n"))
    times = ["19:59:59", "20:00:00", "06:00:00.4", "06:00:00.5"]
    events = [million_in(ts=f"2027-01-01T{time}Z") for time in times]
    got = costs(host, [*events, model_call()], OWN_FILE)
    assert [figure for figure, _ in got] == ["2", "1", "1", "2", None]


@pytest.mark.parametrize(
    "members",
    [
        {"prices": [{"constraint": {"weekdays": [1]}, "prices": {"input_mtok": 1}}]},
        {"match": {"or": [{"equals": "m2"}, {"sounds_like": "m2"}]}},
        {"match": {"or": [{"equals": "m2"}, {"regex": "m("}]}},
    ],
)
def test_what_a_later_format_adds_costs_one_model_its_price(host, members):
    (host.folder / "prices.json").write_text(table(entry(), {**entry("m2"), **members}))
    assert costs(host, [million_in(), million_in("m2")], OWN_FILE) == [("1", "computed"), UNPRICED]
    assert "provider acme, model m2: a" in host.command("check").stderr


BUNDLED = (ROOT / "conf/prices/prices.json").read_text()
BAD_FILES = {
    "no providers": ("[]", "prices.json:1:1: the file lists no models"),
    "no models": (table(), "the file lists no models"),
    "empty": ("", "prices.json:1:1: the file is cut short"),
    "cut": ("\n".join(BUNDLED.splitlines()[:500])[:-9], "prices.json:500:"),
    "a typo": (BUNDLED.replace('"id":"claude-3-5-sonnet",', '"id" 7,', 1), "prices.json:7:"),
    "a web page": ("<html>Not Found</html>", "is not JSON"),
    "another format": ('{"gpt-4o": {}}', "expected a list of providers"),
    "a negative rate": (
        table(entry(prices={"input_mtok": -1})),
        "prices.json:14:20: provider acme, model m1: input_mtok: expected a number",
    ),
    "no match": (table({"id": "m1", "prices": {}}), 'model m1: "match" is missing'),
    "a bad date": (
        table(entry(prices=[{"constraint": {"start_date": "2027-02-30"}, "prices": {}}])),
        "expected a date",
    ),
    "a tier with no start": (
        table(entry(prices={"input_mtok": {"base": 1, "tiers": [{"price": 2}]}})),
        'expected a tier with a whole "start"',
    ),
    "too large": (" " * (17 << 20), "larger than the limit of 16 MiB"),
}


@pytest.mark.parametrize("fault", BAD_FILES)
def test_a_bad_file_is_refused_with_its_place_and_cause(host, fault):
    text, message = BAD_FILES[fault]
    (host.folder / "prices.json").write_text(text)
    assert message in host.configure(OWN_FILE).command("check", status=2).stderr


def test_reload_takes_new_prices_and_keeps_the_old_when_the_file_is_bad(host):
    def send():
        host.post([million_in()])
        host.drain()
        return host.read_json("events.jsonl")[-1]["cost_usd"]

    file = host.folder / "prices.json"
    sections = OWN_FILE + "[plugin jsonl]\nfile = events.jsonl\n"
    file.write_text(table(entry()))
    host.configure(sections).start()
    assert send() == 1

    dearer = table(entry(prices={"input_mtok": 4}))
    for text in ("[]", dearer[:-20]):
        file.write_text(text)
        refused = host.command("reload", status=None)
        assert refused.returncode != 0
        assert "prices.json:" in refused.stderr
        assert send() == 1

    file.write_text(dearer)
    host.command("reload")
    assert send() == 4
    host.configure(sections + "[price m1]\ndiscount = 25%").command("reload")
    assert send() == 3


def test_calls_that_arrive_during_reloads_get_the_old_price_or_the_new(host):
    sections = "[plugin jsonl]\nfile = events.jsonl\n[price m1]\ninput = {}\n"
    host.configure(sections.format(1)).start()
    batch = [million_in(), million_in("unknown"), model_call("claude-opus-4-1-20250805")]
    with ThreadPoolExecutor(4) as pool:
        posts = [pool.submit(host.post, batch) for _ in range(200)]
        for rate in (2, 1, 2):
            host.configure(sections.format(rate)).command("reload")
        for post in posts:
            post.result()
    host.drain()
    figures = Counter(event["cost_usd"] for event in host.read_json("events.jsonl"))
    assert (figures[1] + figures[2], figures[None], figures[0.0225]) == (200, 200, 200)
