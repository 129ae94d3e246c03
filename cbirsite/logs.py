import logging
import threading

from cachetools import TTLCache

REPEAT_SECONDS = 300


class WithoutRepeats(logging.Filter):
    """A lasting fault is met every second, and its warnings would fill the disk."""

    def __init__(self) -> None:
        super().__init__()
        self.said: TTLCache[tuple[str, str], bool] = TTLCache(1000, REPEAT_SECONDS)
        self.lock = threading.Lock()

    def filter(self, record: logging.LogRecord) -> bool:
        if record.levelno < logging.WARNING:
            return True
        key = (record.getMessage(), repr(record.exc_info and record.exc_info[1]))
        with self.lock:
            if key in self.said:
                return False
            self.said[key] = True
        return True
