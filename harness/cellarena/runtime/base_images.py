"""The images that are not ours: as they are here, pulled, or for Debian made from a mirror."""

from __future__ import annotations

import os
from functools import cache

from docker import APIClient
from docker.errors import APIError
from docker.utils import parse_repository_tag

from cellarena.console import say
from cellarena.files import value_digest
from cellarena.runtime import debian
from cellarena.runtime.building import build_lock, build_log
from cellarena.runtime.engine import Image, after_command, events_of, inspect, platform_of
from cellarena.runtime.interface import BuildCancelled, BuildError


class BaseImages:
    """A `platform` is given only where it is not the engine's own."""

    def __init__(self, api: APIClient) -> None:
        self._api = api
        self.pull_obstacle = cache(self._pull_obstacle)

    def find(self, name: str, platform: str | None = None) -> Image | None:
        image = inspect(self._api, name)
        if platform and not (image and platform_of(image) == platform):
            image = inspect(self._api, _foreign_name(name, platform))
            return image and _as_for(image, platform)
        return image

    def obstacle(self, name: str, platform: str | None = None) -> str | None:
        """The engine's reason why the image cannot be had."""
        if self.find(name, platform):
            return None
        if _is_debian(name, platform) and (inspect(self._api, debian.FROM_MIRROR) or debian.can_bootstrap()):
            return None
        return self.pull_obstacle(name)

    def obtain(self, name: str, platform: str | None = None, size: str | None = None) -> Image:
        if platform and name != debian.OFFICIAL_IMAGE and not self.find(name, platform):
            self._try_emulation(platform)
        with build_lock(f"pull-{value_digest(name)[:16]}"):
            is_debian = _is_debian(name, platform)
            if image := self.find(name, platform) or (is_debian and inspect(self._api, debian.FROM_MIRROR)):
                return image
            if not (is_debian and debian.can_bootstrap()):
                return self._pull(name, platform, size)
            if not self.pull_obstacle(name):
                try:
                    return self._pull(name, platform, size)
                except BuildCancelled:
                    raise
                except BuildError as error:
                    say(str(error))
            debian.bootstrap(self._api)
            return dict(self._api.inspect_image(debian.FROM_MIRROR))

    def _pull(self, name: str, platform: str | None, size: str | None) -> Image:
        if forbidden := _why_no_pull():
            raise BuildError(f"{name} is not here, and {forbidden}.")
        title = f"{name} ({size})" if size else name
        native, downloaded = inspect(self._api, name), {}
        with build_log(f"pull-{value_digest(name)[:16]}", title, "Pulling") as log:
            for event in events_of(lambda: self._api.pull(name, platform=platform, stream=True, decode=True)):
                if event.get("status") == "Downloading":
                    downloaded[event.get("id")] = event.get("progressDetail", {}).get("current", 0)
                    log(f"{sum(downloaded.values()) / 1e6:,.0f} MB downloaded\n")
                else:
                    log(f"{event.get('status', '')}\n")
        image = dict(self._api.inspect_image(name))
        if platform:
            # A name stands for one image. It stays the native one's, or every other tool would be built emulated.
            self._api.tag(image["Id"], *_foreign_name(name, platform).split(":"))
            if not native:
                self._api.remove_image(name)
            elif "@" not in name:
                self._api.tag(native["Id"], *parse_repository_tag(name), force=True)
        return _as_for(image, platform) if platform else image

    def _try_emulation(self, platform: str) -> None:
        """On a small image, so that no gigabytes are pulled in vain."""
        if self.obstacle(debian.OFFICIAL_IMAGE, platform):
            return
        image = self.obtain(debian.OFFICIAL_IMAGE, platform)
        with (
            build_log("emulation", f"whether the engine can emulate {platform}", "Testing") as log,
            after_command(self._api, image, ["true"], {}, log),
        ):
            pass

    def _pull_obstacle(self, name: str) -> str | None:
        if forbidden := _why_no_pull():
            return forbidden
        try:
            self._api.inspect_distribution(name)
        except APIError as error:
            # Podman cannot be asked, so only a pull will tell.
            return None if is_podman(self._api) else str(error.explanation)
        return None


def _why_no_pull() -> str | None:
    return "CELLARENA_NO_PULL is set" if os.environ.get("CELLARENA_NO_PULL") else None


def is_podman(api: APIClient) -> bool:
    return "Podman" in str(api.version().get("Components"))


def _as_for(image: Image, platform: str) -> Image:
    """With containerd's store, as in Docker Desktop, one id has several platforms and describes the native one."""
    return image | {"Architecture": platform.removeprefix("linux/")}


def _foreign_name(name: str, platform: str) -> str:
    return f"cellarena/foreign:{value_digest([name, platform])[:16]}"


def _is_debian(name: str, platform: str | None) -> bool:
    return name == debian.OFFICIAL_IMAGE and not platform
