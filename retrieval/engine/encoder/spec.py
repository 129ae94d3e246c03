"""What the checkpoint is, and how this project speeds it up."""

REPOSITORY = "google/siglip2-base-patch16-224"
REVISION = "75de2d55ec2d0b4efc50b3e9ad70dba96a7b2fa2"
# SHA-256 of the publisher's files.
DIGESTS = {
    "tokenizer.model": "61a7b147390c64585d6c3543dd6fc636906c9af3865a5548f27f31aee1d4c8e2",
    "model.safetensors": "612923381c76ec5a9bed335d1c48827e3f2e506ac31b044b63b2031fadee6a0b",
}

# Raise when conversion changes its output: the cache and every stored vector are then remade.
VERSION = 1

WIDTH = 768
HEADS = 12
HEAD_WIDTH = WIDTH // HEADS
LAYERS = 12
NORM_EPSILON = 1e-6

IMAGE_SIDE = 224
PATCH_SIDE = 16
GRID_SIDE = IMAGE_SIDE // PATCH_SIDE
PATCHES = GRID_SIDE**2
TEXT_LENGTH = 64

# Tokens merged away in each layer of the image tower. This costs the same as 8 in every layer
# and drifts less: early layers cannot tell which patches are alike, and late merges save little.
MERGES = (0, 0, 0, 0, 32, 24, 16, 16, 0, 0, 0, 0)

IMAGE_FILE = "image.onnx"
TEXT_FILE = "text.onnx"
TOKEN_TABLE_FILE = "tokens.npy"
TOKENIZER_FILE = "tokenizer.model"
