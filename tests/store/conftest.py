import pytest

_LINES = (
    "1. e4 e5 2. Nf3 Nc6 3. Bb5 a6 1-0",
    "1. d4 d5 2. c4 dxc4 1/2-1/2",
    "1. c4 Nf6 2. Nc3 e6 3. e4 d5 4. e5 d4 0-1",
)


@pytest.fixture
def pgn(tmp_path):
    """Writes games that have their number as White's name. Padding makes many pieces of few games."""

    def write(name, numbers, padding=0):
        games = (
            f'[Site "{"https://lichess.org/x" if n % 2 else "Oslo"}"]\n[White "{n}"]\n[Black "B"]\n\n'
            f"{{{'x ' * (padding // 2)}}} {_LINES[n % 3]}\n\n"
            for n in numbers
        )
        (tmp_path / name).write_text("".join(games))
        return tmp_path / name

    return write
