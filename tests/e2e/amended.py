"""Applies amendments to the events that a plugin wrote, as a ledger does."""


def final(events):
    """Each event as it stands in the end. Every amendment must start from the form before it."""
    forms = {}
    for number, event in enumerate(events):
        event = {key: value for key, value in event.items() if key != "seq"}
        if event["type"] != "Amendment":
            key = (event["type"], event.get("service"), event.get("id", number))
            assert key not in forms
            forms[key] = event
            continue
        kind = (event["was"] or event["now"])["type"]
        key = (kind, event.get("service"), event["amends"])
        assert event["was"] == forms[key]
        forms[key] = event["now"]
    return [form for form in forms.values() if form]


def summed(events, field, kind="ModelCallComplete"):
    """Calls and dollars by a field, as a total with no memory of calls has them."""
    sums = {}
    for event in events:
        is_amendment = event["type"] == "Amendment"
        for sign, form in [(-1, event["was"]), (1, event["now"])] if is_amendment else [(1, event)]:
            if form and form["type"] == kind:
                count, cost = sums.get(form.get(field), (0, 0))
                sums[form.get(field)] = (
                    count + sign,
                    round(cost + sign * (form["cost_usd"] or 0), 9),
                )
    return {name: total for name, total in sums.items() if total != (0, 0)}
