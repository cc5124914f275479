"""What an analyst would write with GDAL and scikit-learn alone."""

import numpy as np
from osgeo import gdal
from scipy.ndimage import uniform_filter
from sklearn.decomposition import PCA
from sklearn.preprocessing import StandardScaler

BLOCK = 256


def plain_loop(
    path: str, pixels: np.ndarray, classes: np.ndarray, model, outputs: list[str]
) -> None:
    """Fit a model to labelled pixels, then write classes and entropy block by block."""
    image = gdal.Open(path)
    width, height = image.RasterXSize, image.RasterYSize
    cells = zip(*np.divmod(pixels, width))
    table = [image.ReadAsArray(int(column), int(row), 1, 1).ravel() for row, column in cells]
    model.fit(np.array(table, np.float32), classes)
    class_file, entropy_file = (
        gdal.GetDriverByName("GTiff").Create(output, width, height, 1, kind, ["TILED=YES"])
        for output, kind in zip(outputs, (gdal.GDT_Byte, gdal.GDT_Float32))
    )
    for top in range(0, height, BLOCK):
        for left in range(0, width, BLOCK):
            bands = image.ReadAsArray(left, top, min(BLOCK, width - left), min(BLOCK, height - top))
            shares = model.predict_proba(bands.reshape(len(bands), -1).T.astype(np.float32))
            best = model.classes_[shares.argmax(axis=1)]
            entropy = -(shares * np.log(shares + 1e-30)).sum(axis=1)
            class_file.GetRasterBand(1).WriteArray(best.reshape(bands.shape[1:]), left, top)
            entropy_file.GetRasterBand(1).WriteArray(entropy.reshape(bands.shape[1:]), left, top)


def rival_features(path: str, context: bool = True) -> np.ndarray:
    """(pixels, features): standardised bands, 20 components at most, and 3 x 3 and 9 x 9 means."""
    image = gdal.Open(path)
    valid = image.GetRasterBand(1).GetMaskBand().ReadAsArray() > 0
    table = StandardScaler().fit_transform(image.ReadAsArray()[:, valid].T.astype(np.float32))
    if table.shape[1] > 20:
        table = PCA(20, svd_solver="full").fit_transform(table)
    planes = np.zeros((*valid.shape, table.shape[1]), np.float32)
    planes[valid] = table
    layers = [planes]
    for side in (3, 9) if context else ():
        share = np.maximum(uniform_filter(valid.astype(np.float32), side), 1e-6)
        layers.append(uniform_filter(planes, (side, side, 1)) / share[..., None])
    return np.concatenate(layers, axis=2).reshape(valid.size, -1)
