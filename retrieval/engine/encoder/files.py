"""The files of a converted model. Their names are here so that checking them loads no runtime."""

IMAGE_FILE = "image.onnx"
TEXT_FILE = "text.onnx"
TOKEN_TABLE_FILE = "tokens.npy"
TOKENIZER_FILE = "tokenizer.model"
FILES = (IMAGE_FILE, TEXT_FILE, TOKEN_TABLE_FILE, TOKENIZER_FILE)
