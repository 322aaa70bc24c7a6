"""Small valid inputs of every format, as path -> content. All are 12x8 pixels."""

import gzip
import io
import json
import zlib

import numpy as np
from mutations import picture, tar_of, zip_of
from scipy.io import savemat


def photos(*names):
    kinds = {"jpg": "JPEG", "png": "PNG", "ppm": "PPM"}
    noise = {name: np.random.default_rng(zlib.crc32(name.encode())).integers(256, size=(8, 12, 3)) for name in names}
    return {name: picture(pixels.astype(np.uint8), kinds[name[-3:]]) for name, pixels in noise.items()}


def mask(*stripes, dtype=np.uint8):
    return picture(np.array([stripes] * 8, dtype).repeat(12 // len(stripes), axis=1))


def npy(*shape):
    np.save(file := io.BytesIO(), np.ones(shape, np.float32))
    return file.getvalue()


def mat(**lists):
    savemat(file := io.BytesIO(), lists)
    return file.getvalue()


def as_bytes(files):
    texts = {name: value if isinstance(value, str | bytes) else json.dumps(value) for name, value in files.items()}
    return {name: text.encode() if isinstance(text, str) else text for name, text in texts.items()}


def _coco(*annotations):
    return {
        "images": [{"id": 1, "file_name": "a.jpg", "width": 12, "height": 8}],
        "categories": [{"id": 1, "name": "car"}, {"id": 3, "name": "bus"}],
        "annotations": [{"id": n, "image_id": 1, "category_id": 1, **a} for n, a in enumerate(annotations, 1)],
    }


def _coloured(file, text):
    return "masks", {}, {**photos("images/a.jpg"), "masks/a.png": mask((128, 0, 0), (0, 64, 0)), file: text}


_ROW = "Car 0.1 0 -1.5 1.0 2.0 9.0 7.0 1.5 1.6 3.9 1.5 1.4 12 0.6"
_MATRIX = "200 0 6 1 0 200 4 0 0 0 1 0"
_CALIBRATION = f"P2: {_MATRIX}\nR0_rect: 1 0 0 0 1 0 0 0 1\nTr_velo_to_cam: {_MATRIX}\n"
_XML = """<annotation><source><database>VOC</database></source><size><width>12</width><height>8</height></size>
<object><name>car</name><pose>Left</pose><difficult>0</difficult>
<bndbox><xmin>5</xmin><ymin>1</ymin><xmax>8</xmax><ymax>8</ymax></bndbox></object>
</annotation>"""
_SHAPES = _coco(
    {"bbox": [1, 1, 6, 5], "segmentation": [[1, 1, 7, 1, 7, 6]], "score": 0.5, "attributes": {"location": [1, 2, 3]}},
    {"segmentation": {"counts": [8, 16, 72], "size": [8, 12]}, "iscrowd": 1, "attributes": {"occlusion": 1}},
    {"bbox": [1, 0, 2, 8], "segmentation": {"counts": "8`0X2", "size": [8, 12]}, "category_id": 3},
    {"segmentation": {"counts": "8`0X2", "size": [8, 12]}},
)
_SEGMENTS = _coco({"file_name": "a.png", "segments_info": [{"id": 5, "category_id": 1, "bbox": [0, 0, 6, 8]}]})
_BDD_LABEL = {"category": "car", "box2d": {"x1": 1, "y1": 2, "x2": 8, "y2": 6}, "attributes": {"crowd": True}}
_FACTS = {"boxes": [[1, 1, 8, 6]], "labels": [1], "crowd": [0], "score": [0.5], "location": [[1, 2, 3]], "source": "a"}
_SAMPLE = {**photos("0.jpg"), "0.cls": "1", "0.json": _FACTS, "0.mask.png": mask(0, 1), "0.instances.png": mask(0, 1)}
_SENSORS = {**photos("0.png", "0.clean.png"), "0.points.npy": npy(3, 4), "0.calib.txt": _CALIBRATION}
_SENSORS |= {"0.soiling.png": mask(0, 2), "0.depth.png": mask(0, 900, dtype=np.uint16)}
_CLASSES = photos("top/cat/a.jpg", "top/dog/b.png")
_BOTH = {"read": ["masks", "instances"]}

KITTI = {
    **photos("training/image_2/000000.png"),
    "training/label_2/000000.txt": f"{_ROW}\nDontCare -1 -1 -10 1 1 3 3 -1 -1 -1 -1000 -1000 -1000 -10\n",
    "training/calib/000000.txt": _CALIBRATION,
    "training/velodyne/000000.bin": np.ones((3, 4), "<f4").tobytes(),
    "ImageSets/train.txt": "000000\n",
}
PREDICTIONS = {"found/000000.txt": f"{_ROW} 0.9\nCyclist 0 0 0 2 2 5 6 1 1 1 0 1 9 0 0.3\n"}
VOC = {
    **photos("JPEGImages/a.jpg"),
    "Annotations/a.xml": _XML,
    "SegmentationClass/a.png": mask(0, 1, 255),
    "SegmentationObject/a.png": mask(0, 1, 255),
    "ImageSets/Main/train.txt": "a\n",
    "labelmap.txt": "# name:colour\nbackground:0,0,0::\ncar:128,0,0::\n",
}

_INSTANCES = {"masks/a.png": mask(0, 1), "instances/a.png": mask(0, 3, 4), "classes.txt": "road\ncar\n"}
_CITYSCAPES = {"gtFine/train/c/a_gtFine_instanceIds.png": mask(7, 26, 26001, dtype=np.uint16)}
_GTA5 = {"labels/00001.png": mask(7, 26), "split.mat": mat(trainIds=[1.0], valIds=[2.0], testIds=[3.0])}
_PANOPTIC = {"annotations/panoptic_val.json": _SEGMENTS, "annotations/panoptic_val/a.png": mask((5, 0, 0), (0, 0, 0))}
_DARKNET = {"a.txt": "0 0.5 0.5 0.4 0.4\n1 0.3 0.3 0.2 0.2 0.9\n", "obj.names": "car\nbus\n"}
_DARKNET |= {"obj.data": "classes = 2\ntrain = data/train.txt\n", "train.txt": "data/a.jpg\n"}
_ULTRALYTICS = {"labels/train/a.txt": "1 0.1 0.1 0.9 0.1 0.9 0.8\n"}
_ULTRALYTICS |= {"data.yaml": {"train": "images/train", "names": {"0": "car", "1": "bus"}}}
_BDD = {"labels/det_20/det_val.json": [{"name": "a.jpg", "labels": [_BDD_LABEL]}]}

# target -> each seed's format, options and files
SOURCES = {
    "csv": [
        ("csv", {}, {**photos("a.jpg", "b.png"), "t.csv": 'Title\nfile,label,split\na.jpg,cat,train\n"b",dog,test\n'}),
        ("csv", {}, {**photos("a.jpg"), "t.csv": "image;class;xmin;ymin;xmax;ymax\na.jpg;car;1;2,5;8;7\n"}),
        ("csv", {}, {**photos("a.jpg"), "t.tsv": "file\tx\ty\tw\th\na.jpg\t0.1\t0.2\t0.5\t0.5\n"}),
        ("csv", {}, {**photos("a.jpg", "b.jpg"), "train.txt": "a.jpg 0\nb 1\n", "classes.txt": "cat\ndog\n"}),
        ("images", {"group_table": "in/g.csv"}, {**photos("a.jpg", "b.jpg"), "g.csv": "file,group\na.jpg,1\n"}),
    ],
    "legends": [
        _coloured("class_dict.csv", "name,r,g,b\nroad,128,0,0\ncar,0,64,0\n"),
        _coloured("label_colors.txt", "128 0 0\troad\n0 64 0\tcar\n"),
        _coloured("labelmap.txt", "# name:colour\nroad:128,0,0::\ncar:0,64,0::\n"),
        _coloured("dataset_meta.json", {"labels": ["road", "car"], "segmentation_colors": [[128, 0, 0], [0, 64, 0]]}),
    ],
    "masks": [
        ("masks", _BOTH, photos("images/a.jpg") | _INSTANCES),
        ("cityscapes", _BOTH, photos("leftImg8bit/train/c/a_leftImg8bit.png") | _CITYSCAPES),
        ("camvid", {}, {**photos("images/0001TP_1.png"), "labels/0001TP_1.png": mask(0, 11), "val.txt": "0001TP_1 x"}),
        ("gta5", {}, photos("images/00001.png") | _GTA5),
        ("images", {"depth": "in/depth"}, {**photos("a.jpg"), "depth/a.npy": npy(8, 12)}),
    ],
    "images": [("images", {}, photos(name)) for name in ("a.jpg", "a.png", "a.ppm")],
    "coco": [
        ("coco", {}, {**photos("a.jpg"), "a.json": _SHAPES}),
        ("coco", _BOTH, {**photos("train/a.jpg"), "annotations/instances_train.json": _SHAPES}),
        ("coco", _BOTH, photos("val/a.jpg") | _PANOPTIC),
    ],
    "voc": [("voc", {}, {**photos("a.jpg"), "a.xml": _XML}), ("voc", _BOTH, VOC)],
    "yolo": [("yolo", {}, photos("a.jpg") | _DARKNET), ("yolo", _BOTH, photos("images/train/a.jpg") | _ULTRALYTICS)],
    "kitti": [("kitti", {"read": ["boxes", "lidar"]}, KITTI)],
    "bdd": [("bdd100k", {"read": ["boxes"]}, photos("images/100k/val/a.jpg") | _BDD)],
    "signs": [
        ("gtsrb", {}, {**photos("14/00000_00000.ppm"), "14/GT-00014.csv": "Filename;ClassId\n00000_00000.ppm;14\n"}),
        ("tsrd", {}, {**photos("t/004_0001.png"), "TsignRecgTrainAnnotation.txt": "004_0001.png;12;8;2;2;9;7;4;\n"}),
    ],
    "shards": [
        ("webdataset", {"read": ["classes", "masks", "instances"]}, {"train-0.tar": tar_of(as_bytes(_SAMPLE))}),
        ("webdataset", {}, {"a.tgz": gzip.compress(tar_of(as_bytes(_SAMPLE)), mtime=0), "classes.txt": "cat\ndog\n"}),
        ("webdataset", {"read": ["soiling", "clean", "depth", "lidar"]}, {"a.tar": tar_of(as_bytes(_SENSORS))}),
    ],
    "archives": [
        ("folders", {"path": "in/a.zip"}, {"a.zip": zip_of(_CLASSES)}),
        ("folders", {"path": "in/a.tar"}, {"a.tar": tar_of(_CLASSES)}),
        ("folders", {"path": "in/a.tgz"}, {"a.tgz": gzip.compress(tar_of(_CLASSES), mtime=0)}),
    ],
}

PHOTOS = photos(*(f"photos/{name}/{number}.png" for name in ("cat", "dog") for number in range(3)))
ARTWORK = {
    **photos("left/a.png", "right/a.png"),
    "signs.yaml": "mirror:\n  left: right\nmirror_vertical: {left: left}\n",
}
SETTINGS = 'copies=3\nsources.photos.class_map={cat: null, "*": x}\nsplits.train.0.copies=2\noutput.image=png\n'
RECIPE_TEXT = """name: fuzzed
seed: 010
vars: {source: ../photos, copies: 2, all: "${source}/cat", unset: null}
sources:
  photos: &a {format: folders, path: "${source}", group_pattern: 'a(.)'}
  others: {<<: *a, path: "${unset}"}
augmentations:
  camera:
    - RandomAffine: {degrees: 10, scale: [0.9, 1.1], p: 1}
splits:
  train:
    - {from: photos, copies: "${copies}", augment: camera}
    - from: others
"""
RECIPE_TREE = {
    "name": "fuzzed",
    "vars": {"copies": 2},
    "classes": ["cat", "dog"],
    "sources": {
        "photos": {"format": "folders", "path": "../photos", "split": {"train": 0.5, "test": 0.5}, "exclude": ["a"]},
        "roads": {"format": "masks", "path": "../photos", "classes": {"cat": [1, 2, 3], "dog": "#00ff00"}, "ignore": 3},
    },
    "generators": {
        "drawn": {"type": "render_signs", "artwork": "lithuania", "photos": "photos"},
        "gan": {"type": "dcgan", "train_on": ["drawn", "photos"]},
        "soiled": {"type": "soil", "from": "roads", "cover": [0.1, 0.6]},
    },
    "augmentations": {"camera": [{"Resize": {"size": [8, 8]}}, {"ColorJitter": {"hue": 0.1, "p": 0.5}}]},
    "splits": {
        "train": [{"from": "photos", "copies": "${copies}", "augment": "camera"}, {"from": "gan", "count": 4}],
        "test": [{"from": "photos"}],
        "dirty": [{"from": "soiled"}],
    },
    "arms": {"real": ["photos"]},
    "output": {"image": "jpg", "quality": 90, "shard_size": 10},
}
