"""Writes ONNX graphs as ordinary function calls."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

RUNTIME_DOMAIN = "com.microsoft"
OPSETS = {"": 20, RUNTIME_DOMAIN: 1}
IR_VERSION = 10


class Graph:
    """Operands are names of earlier results, or arrays and numbers, which become constants."""

    def __init__(self) -> None:
        opsets = [helper.make_opsetid(domain, version) for domain, version in OPSETS.items()]
        self.model = onnx.ModelProto(ir_version=IR_VERSION, opset_import=opsets)
        self.model.graph.name = "tower"

    def input(self, name: str, shape: Sequence[int]) -> str:
        self.model.graph.input.append(
            helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, shape)
        )
        return name

    def op(self, kind: str, *operands: Any, **attributes: Any) -> str:
        return self.ops(kind, 1, *operands, **attributes)[0]

    def ops(self, kind: str, results: int, *operands: Any, **attributes: Any) -> list[str]:
        nodes = self.model.graph.node
        names = [f"{kind}_{len(nodes)}_{index}" for index in range(results)]
        inputs = [item if isinstance(item, str) else self._constant(item) for item in operands]
        nodes.append(helper.make_node(kind, inputs, names, **attributes))
        return names

    def finish(self, outputs: Mapping[str, str]) -> onnx.ModelProto:
        for name, value in outputs.items():
            self.model.graph.node.append(helper.make_node("Identity", [value], [name]))
            self.model.graph.output.append(
                helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, None)
            )
        return self.model

    def _constant(self, value: Any) -> str:
        array = np.asarray(value)
        if array.dtype.kind == "f":
            array = array.astype(np.float32)
        constants = self.model.graph.initializer
        name = f"constant_{len(constants)}"
        constants.append(numpy_helper.from_array(array, name))
        return name
