"""Makes every Python that starts append the CPU seconds of each load of CA certificates to CA_METER_FILE."""

import os
import ssl
import time


def metered(load):
    def wrapper(*args, **keywords):
        before = time.process_time()
        load(*args, **keywords)
        with open(os.environ["CA_METER_FILE"], "a") as file:
            print(time.process_time() - before, file=file)

    return wrapper


for name in ("set_default_verify_paths", "load_verify_locations"):
    setattr(ssl.SSLContext, name, metered(getattr(ssl.SSLContext, name)))
