"""Runs the Python samples of one page in one namespace. Each line in and out is a JSON list."""
import contextlib
import io
import json
import sys
import traceback

names: dict[str, object] = {"__name__": "__main__"}
for request in sys.stdin:
    file, code = json.loads(request)
    printed, failure = io.StringIO(), ""
    try:
        with contextlib.redirect_stdout(printed):
            exec(compile(code, file, "exec"), names)
    except Exception:
        failure = traceback.format_exc()
    print(json.dumps([printed.getvalue(), failure]), flush=True)
