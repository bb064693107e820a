"""Opens ONNX networks with the settings that all of ours run under."""

from pathlib import Path

import onnxruntime


def open_network(model: Path | bytes, threads: int) -> onnxruntime.InferenceSession:
    """Load a network for the CPU, with threads that sleep when idle and so leave the cores to
    others.
    """
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    return onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
