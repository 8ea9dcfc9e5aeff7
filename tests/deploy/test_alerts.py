import subprocess

import yaml

from tests.deploy.tools import DEPLOY, tool

UNFAMILIAR = 'ablstream_intent_sentences_total{intent="unfamiliar"}'
# In promtool's notation: START+STEPxCOUNT, a sample every two minutes.
WELL = {
    'up{job="ablstream"}': "1x750",
    'up{job="ablstream-replicas"}': "1x750",
    "ablstream_source_up": "1x750",
    "ablstream_source_lag_records": "9000000-1000x750",
    "ablstream_sentences_total": "0+1000x750",
    'ablstream_rejected_records_total{reason="malformed"}': "0+1x750",
    "ablstream_snapshot_failures_total": "2x750",
    "ablstream_snapshot_age_seconds": "0+120x750",
    "ablstream_snapshot_pending": "0x750",
    "ablstream_snapshot_held": "0x750",
    "ablstream_gate_blocked": "0x750",
    'ablstream_intent_sentences_total{intent="travel"}': "0+850x750",
    UNFAMILIAR: "0+150x750",
    "ablstream_unnamed_sentences_total": "0+300x750",
    "ablstream_resident_memory_bytes": "900x750",
    "ablstream_memory_budget_bytes": "1000x750",
    "ablstream_coverage_ratio": "0.6x750",
    'ablstream_trends{kind="phrases"}': "0x749 1",
    'ablstream_http_requests_total{status="200"}': "0+10x750",
    'ablstream_http_requests_total{status="507"}': "_x100 40x650",
}
FAULTS = {
    "AblstreamDown": {'up{job="ablstream"}': "1x700"},
    "AblstreamReplicaDown": {'ablstream_ready{job="ablstream-replicas"}': "0x750"},
    "AblstreamSourceDown": {"ablstream_source_up": "1x740 0x10"},
    "AblstreamFallingBehind": {"ablstream_source_lag_records": "0+1000x750"},
    "AblstreamSnapshotsFailing": {"ablstream_snapshot_failures_total": "2x745 3x5"},
    "AblstreamSnapshotStale": {"ablstream_snapshot_pending": "1x750"},
    "AblstreamSnapshotHeld": {"ablstream_snapshot_held": "1x750"},
    "AblstreamGateBlocked": {
        "ablstream_gate_blocked": "1x750",
        "ablstream_snapshot_pending": "1x750",
    },
    "AblstreamUnfamiliarTrafficGrew": {UNFAMILIAR: "0+150x744 112000+400x5"},
    "AblstreamUnnamedTrafficGrew": {"ablstream_unnamed_sentences_total": "0+300x744 223800+600x5"},
    "AblstreamRejectingRecords": {"ablstream_sentences_total": "0x750"},
    "AblstreamDiskFull": {'ablstream_http_requests_total{status="507"}': "0+1x750"},
    "AblstreamOverMemoryBudget": {"ablstream_resident_memory_bytes": "1100x750"},
    "AblstreamTrend": {'ablstream_trends{kind="phrases"}': "0x735 2x15"},
    "AblstreamCoverageFell": {"ablstream_coverage_ratio": "0.6x700 0.1x50"},
}
# All the failures came before the series was first scraped, and none since.
SUDDEN_FAULTS = {
    "AblstreamDiskFull": {'ablstream_http_requests_total{status="507"}': "_x746 40x4"},
    "AblstreamSnapshotsFailing": {"ablstream_snapshot_failures_total": "_x746 1x4"},
}
NO_REPLICA_LEFT = "AblstreamReplicaDown", {'up{job="ablstream-replicas"}': "1x700"}


def test_each_alert_fires_on_its_fault_and_none_when_all_is_well(tmp_path):
    rules_file = DEPLOY / "prometheus" / "alerts.yaml"
    rules = yaml.safe_load(rules_file.read_text())["groups"][0]["rules"]
    assert {rule["alert"] for rule in rules} == FAULTS.keys()
    tests = []
    for alert, fault in [(None, {}), *FAULTS.items(), *SUDDEN_FAULTS.items(), NO_REPLICA_LEFT]:
        series = [{"series": name, "values": values} for name, values in (WELL | fault).items()]
        fired = [{"labels": f'{{alertname="{alert}"}}', "value": 1}] if alert else []
        query = 'count by (alertname) (ALERTS{alertstate="firing"})'
        check = {"expr": query, "eval_time": "1500m", "exp_samples": fired}
        tests.append({"interval": "2m", "input_series": series, "promql_expr_test": [check]})
    suite = {"rule_files": [str(rules_file)], "evaluation_interval": "15m", "tests": tests}
    (tmp_path / "suite.yaml").write_text(yaml.safe_dump(suite))
    subprocess.run([tool("promtool"), "test", "rules", tmp_path / "suite.yaml"], check=True)
