"""Clients that keep sending until each event is acknowledged."""

import http.client
import itertools
import threading
import time

from harness import call, lines


class Load:
    """Posts calls with unique ids from several threads, for as long as its `with` lasts."""

    def __init__(self, host, threads=2, batch=20, pause=0.002, **fields):
        self.host, self.batch, self.pause, self.fields = host, batch, pause, fields
        self.acknowledged = []
        self.failures = 0
        self.numbers = itertools.count()
        self.stopping = False
        self.threads = [threading.Thread(target=self.send, daemon=True) for _ in range(threads)]

    def __enter__(self):
        for thread in self.threads:
            thread.start()
        return self

    def __exit__(self, *error):
        self.stopping = True
        for thread in self.threads:
            thread.join(60)

    def try_post(self, body):
        try:
            return self.host.request("POST", "/v1/events", body)[0] == 200
        except (OSError, http.client.HTTPException):
            return False

    def send(self):
        while not self.stopping:
            ids = [str(next(self.numbers)) for _ in range(self.batch)]
            body = lines([call(id=n, **self.fields) for n in ids])
            for _ in range(3000):
                if self.try_post(body):
                    self.acknowledged += ids
                    break
                self.failures += 1
                time.sleep(0.01)
            time.sleep(self.pause)
