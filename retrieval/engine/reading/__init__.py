"""Reads the text in a picture, with the detector and the recogniser in rapidocr's wheel.

Only `lines` is light. The other modules load OpenCV, so import them when there is text to read.
"""
