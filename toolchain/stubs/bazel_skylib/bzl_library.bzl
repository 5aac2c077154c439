"""What Bazel 7 loads from Skylib."""

def bzl_library(**_kwargs):
    pass
