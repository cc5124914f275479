"""Made-up sites, point clouds and networks, as real files."""

import struct

import numpy as np
from osgeo import ogr
from support import CRS, GRID, logging_to, reference

from truthtrail.geodata.failures import open_layers
from truthtrail.jobs import Feature, Vector, features

WEST, NORTH = GRID[0], GRID[3]
FIELDS = ["a", "b", "c"]


class Plain:
    """Random sites on a square kilometre. The class is 1 in the west, and 2 or 3 in the east."""

    def __init__(self, count=300, seed=0, acquired=40, labelled=15):
        rng = np.random.default_rng(seed)
        self.places = rng.random((count, 2)) * 1000
        x, y = self.places.T
        self.truth = np.where(x < 500, 1, 2 + (y > 500))
        self.features = 2.5 * np.eye(3)[self.truth - 1] + rng.normal(size=(count, 3))
        self.is_acquired, self.is_labelled = (np.arange(count) < n for n in (acquired, labelled))

    def layer(self, **columns):
        """The sites as they are known now, with any further fields."""
        rows = []
        for site, (x, y) in enumerate(self.places):
            known = self.features[site].tolist() if self.is_acquired[site] else [None] * 3
            record = dict(zip(FIELDS, known))
            record["class"] = int(self.truth[site]) if self.is_labelled[site] else None
            record.update({name: column[site] for name, column in columns.items()})
            rows.append(Feature(site, struct.pack("<BI2d", 1, 1, WEST + x, NORTH + y), record))
        return Vector("plain", CRS, rows)

    def obey(self, made):
        self.is_acquired[made.to_acquire.ids] = self.is_labelled[made.to_label.ids] = True


def computed(sites=None, campaign="campaign.gpkg", **settings):
    """Run `features`, and give each site's vector by its ID, with the count and the log."""
    log = []
    made = features(campaign, sites, monitor=logging_to(log), **settings)
    blobs = zip(made.sites.ids, made.sites.column("features"))
    vectors = {site: np.frombuffer(blob, "<f4") for site, blob in blobs if blob}
    return vectors, made.computed, "\n".join(log)


def type_classes(path, classes, field="class"):
    """Label the features of a file by their ID, as an analyst would."""
    store = open_layers(str(path), 1)
    layer = store.GetLayer()
    for site, value in classes.items():
        row = layer.GetFeature(site)
        row[field] = value
        layer.SetFeature(row)


def town(seed=0):
    """(points, 3) on 120 x 60 m from the image's corner: flat in the west, trees in the east."""
    rng = np.random.default_rng(seed)
    x, y = rng.random((2, 12_000)) * [[120], [60]]
    z = np.where(x < 60, 0.02, 4) * rng.random(len(x))
    return np.column_stack([WEST + x, NORTH - y, z])[np.argsort(x // 10, kind="stable")].round(3)


def write_cloud(path, points, crs=CRS):
    import laspy

    header = laspy.LasHeader(point_format=6, version="1.4")
    header.scales, header.offsets = [0.0001] * 3, points.min(axis=0).round()
    if crs:
        header.vlrs.append(laspy.vlrs.known.WktCoordinateSystemVlr(reference(crs).ExportToWkt()))
        header.global_encoding.wkt = True
    cloud = laspy.LasData(header)
    cloud.x, cloud.y, cloud.z = points.T
    cloud.write(str(path))
    return str(path)


def write_network(path, shape=(1, 3, 8, 8), head=True, pooled=True):
    """Each colour's mean, then a dense layer to two scores."""
    import onnx
    from onnx import helper, numpy_helper

    axes = [2, 3] if shape[1] in (1, 3) else [1, 2]
    nodes = [helper.make_node("ReduceMean", ["x"], ["means"], axes=axes, keepdims=0)]
    if head:
        nodes.append(helper.make_node("MatMul", ["means", "w"], ["scores"]))
        nodes.append(helper.make_node("Softmax", ["scores"], ["shares"]))
    if not pooled:
        nodes = [helper.make_node("Relu", ["x"], ["maps"])]
    weights = numpy_helper.from_array(np.ones((min(shape[1], 3), 2), "f4"), "w")
    ends = [
        helper.make_tensor_value_info(*end)
        for end in (("x", 1, shape), (nodes[-1].output[0], 1, None))
    ]
    graph = helper.make_graph(nodes, "tiny", ends[:1], ends[1:], [weights])
    onnx.save(
        helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)], ir_version=8), path
    )
    return path


def table_of(path, name):
    store = ogr.Open(path)
    return [row.items() for row in store.GetLayerByName(name)]
