"""Skips the tests of a tool whose extra is not installed."""

import pytest

from samejudge import InputError
from samejudge.tools.registry import adapters_for


def needs(tool):
    try:
        _ = adapters_for([tool])[0].info
    except InputError as error:
        return pytest.mark.skip(reason=str(error))
    return pytest.mark.skipif(False, reason="")


def installed(tool, *more):
    return pytest.param(tool, *more, marks=needs(tool))
