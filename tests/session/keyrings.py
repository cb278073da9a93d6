"""In-memory keyring backends with the faults of real ones."""

from keyring.backend import KeyringBackend
from keyring.errors import PasswordDeleteError


class WindowsLikeKeyring(KeyringBackend):
    """Refuses an entry over 2,560 bytes of UTF-16, and records what it is asked for."""

    priority = 0
    viable = False

    def __init__(self):
        super().__init__()
        self.entries = {}
        self.asked = []
        self.writes_kept = None  # After this many, writes are dropped without a word.

    def get_password(self, service, username):
        self.asked.append((service, username))
        return self.entries.get((service, username))

    def set_password(self, service, username, password):
        if len(password.encode("utf-16-le")) > 2560:
            raise OSError(1783, f"The stub received bad data: {password}")
        if self.writes_kept is not None:
            self.writes_kept -= 1
            if self.writes_kept < 0:
                return
        self.entries[service, username] = password

    def delete_password(self, service, username):
        if self.entries.pop((service, username), None) is None:
            raise PasswordDeleteError(username)
