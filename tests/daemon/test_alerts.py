"""The alert rules that are shipped, as promtool evaluates them."""

import json
import re
import signal
import subprocess

import pytest
from daemons import Daemon

from harness import beds

RULES = beds.TESTS.parent / "packaging/alerts.yml"
ALERTS = re.findall(r"alert: (\w+)", RULES.read_text())

# A value for each minute of an hour.
HEALTHY = {
    "last_write_timestamp_seconds": "0+60x60",
    "samples_total": "0+2000x60",
    'losses_total{reason="ring_full"}': "0+1x60",
    'losses_total{reason="native_cut"}': "0+100x60",
    "push_waiting_profiles": "0x50 1x5 0x3",
    "push_refused_requests_total": "3x60",
    "push_dropped_profiles_total": "0x60",
    "last_reload_successful": "1x60",
    "overhead_shedding": "0x55 1x4",
}
TROUBLES = {
    "BroodWritesNoProfiles": {"last_write_timestamp_seconds": "0+60x40 2400x19"},
    "BroodDropsSamples": {'losses_total{reason="ring_full"}': "0+100x60"},
    "BroodCannotPush": {"push_waiting_profiles": "0x30 1+1x29"},
    "BroodLosesPushes": {"push_dropped_profiles_total": "0x55 1x4"},
    "BroodReloadRefused": {"last_reload_successful": "1x50 0x9"},
    "BroodAtOverheadLimit": {"overhead_shedding": "1x60"},
}


def promtool(*arguments):
    program = beds.BEDS / "promtool/promtool"
    beds.require(program.exists(), "promtool")
    subprocess.run([program, *arguments], check=True)


def test_the_rules_are_valid_and_name_metrics_that_exist(host):
    promtool("check", "rules", RULES)
    daemon = Daemon(host)
    daemon.process.signal(signal.SIGTERM).finish()

    used = set(re.findall(r"brood_(\w+)", RULES.read_text()))
    assert used == {name.partition("{")[0] for name in HEALTHY}
    assert HEALTHY.keys() <= daemon.metrics().keys()


@pytest.mark.parametrize("alert", [None, *ALERTS])
def test_each_trouble_fires_its_alert_and_no_other(tmp_path, alert):
    values = HEALTHY | (TROUBLES[alert] if alert else {})
    firing = [{"labels": f'{{alertname="{alert}"}}', "value": 1}] if alert else []
    query = 'count by (alertname) (ALERTS{alertstate="firing"})'
    case = {
        "interval": "1m",
        "input_series": [{"series": f"brood_{name}", "values": v} for name, v in values.items()],
        "promql_expr_test": [{"expr": query, "eval_time": "1h", "exp_samples": firing}],
    }
    (tmp_path / "test.yml").write_text(json.dumps({"rule_files": [str(RULES)], "tests": [case]}))

    promtool("test", "rules", tmp_path / "test.yml")
