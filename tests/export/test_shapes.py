"""A layer's shapes are all known when its graph opens. `Graph.declare` says why that matters."""

import onnx
import pytest

from support.checkpoints import random_checkpoint
from tabcall_export import Manifest, export
from tabcall_export.session import open_graph


def unknown_shapes(bundle):
    """How many values onnxruntime has no shape for. It tells only of outputs, so each becomes one."""
    path = bundle / Manifest.read(bundle).graph.name
    model = onnx.load(path, load_external_data=False)
    declared = {value.name: value for value in model.graph.value_info}
    names = {name for node in model.graph.node for name in node.output} - {o.name for o in model.graph.output}
    model.graph.output.extend(declared.get(name, onnx.ValueInfoProto(name=name)) for name in names)
    path.write_bytes(model.SerializeToString())
    return sum(None in output.shape for output in open_graph(path).get_outputs())


@pytest.mark.parametrize("precision", ["int8", "fp32"])
def test_more_layers_add_no_value_of_unknown_shape(precision, tmp_path):
    checkpoints = (random_checkpoint(tmp_path / f"{count}", num_hidden_layers=count) for count in (2, 4))
    few, many = (unknown_shapes(export(each, each.with_suffix(".out"), precision)) for each in checkpoints)
    assert 0 < few == many
