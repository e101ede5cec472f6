"""States within a state, kept flat so that the whole is one dictionary of arrays."""

from ozoneops.forecast.members import State


def nest(name: str, state: State) -> State:
    return {f"{name}.{key}": value for key, value in state.items()}


def part(name: str, state: State) -> State:
    prefix = f"{name}."
    return {key.removeprefix(prefix): value for key, value in state.items() if key.startswith(prefix)}
