def pytest_terminal_summary(terminalreporter):
    """Reports each skip as the other tests do, in the form that .ci/check-skips reads."""
    for report in terminalreporter.stats.get("skipped", []):
        _file, _line, reason = report.longrepr
        terminalreporter.write_line(f"[SKIP] {report.nodeid}: {reason.removeprefix('Skipped: ')}")
