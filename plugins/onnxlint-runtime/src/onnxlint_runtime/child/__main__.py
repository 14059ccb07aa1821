"""Reads a job from stdin, and logs an event for each step that it ends.

The log is a file, so what was learnt before a crash or the time limit is kept.
"""

import json
import sys

import onnxruntime

from onnxlint_runtime.child import tasks

job = json.load(sys.stdin)
onnxruntime.set_default_logger_severity(4)
with open(job.pop("log"), "w", buffering=1) as log:
    print(json.dumps({"step": "start", "version": onnxruntime.__version__}), file=log)
    try:
        for event in tasks.BY_NAME[job.pop("task")](**job):
            print(json.dumps(event), file=log)
    except Exception as error:
        print(json.dumps({"step": "failure", "error": str(error)}), file=log)
