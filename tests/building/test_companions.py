"""Which files beside an app go into its site."""

import pytest

from support.building import write_files
from tabcall_web.companions import Companions

BESIDE = [
    *("prices.csv", "credentials.json", "notes", "log.txt", "a[1].txt", "unused.py", ".env", ".git/config"),
    *(
        "data/a.txt",
        "data/b.csv",
        "data/deep/c.txt",
        "data/.key",
        "data/__pycache__/x.pyc",
        "private/key.pem",
    ),
    *("helper.py", "pkg/__init__.py", "pkg/used.py", "pkg/unused.py", "loose/part.py"),
    *("venv/pyvenv.cfg", "site/tabcall.js", "../outside.txt"),
]
DATA = "data/a.txt data/b.csv data/deep/c.txt"


def found(project, source, **more):
    write_files(project, dict.fromkeys(BESIDE, "") | more | {"app.py": source})
    return Companions(project / "app.py")


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("import helper", "helper.py"),
        ("def f():\n    from helper import g", "helper.py"),
        ("from pkg import used, value", "pkg/__init__.py pkg/used.py"),
        ("import pkg.used as u", "pkg/__init__.py pkg/used.py"),
        ("from loose.part import *", "loose/part.py"),
        ("importlib.import_module('helper')", "helper.py"),
        ("NAME = 'prices.csv'", "prices.csv"),
        ("read_csv('./data/b.csv')", "data/b.csv"),
        ("open('notes')", "notes"),
        ("open(f'{HERE}/prices.csv')", "prices.csv"),
        ("open('a[1].txt')", "a[1].txt"),
        ("Path(__file__).with_name('prices.csv')", "prices.csv"),
        ("Path(__file__).parent / 'data' / 'a.txt'", "data/a.txt"),
        ("os.path.join(os.path.dirname(__file__), 'data', 'a.txt')", "data/a.txt"),
        ("HERE = Path(__file__).parent\nopen(HERE / 'data' / name)", DATA),
        ("open(f'data/{name}.txt')", "data/a.txt"),
        ("open('data/' + name)", DATA),
        ("os.listdir('data')", DATA),
        ("DATA = Path('data')", DATA),
        ("DATA = Path('data')\nopen(DATA / 'a.txt')", "data/a.txt"),
        ("DATA: Path = Path(__file__).parent / 'data'\nDATA.glob('*.csv')", "data/b.csv"),
        (
            "def f():\n    open(DATA / 'a.txt')\nDATA = Path('data')\nB = DATA / 'b.csv'",
            "data/a.txt data/b.csv",
        ),
        ("DATA = Path('data')\nopen(DATA / 'a.txt'), DATA.iterdir()", DATA),
        ("p = Path('notes')\nopen(p)\np = Path('prices.csv')\nopen(p)", "notes prices.csv"),
        ("Path('log.txt').write_text(Path('notes').read_text())", "notes"),
        ("read_csv('prices.csv').to_csv('log.txt')", "prices.csv"),
        ("open('log.txt', 'a+')", "log.txt"),
        ("Path('data').rglob('*.txt')", "data/a.txt data/deep/c.txt"),
        ("glob.glob('data/*.csv')", "data/b.csv"),
        ("Path(__file__).parent.glob('*.csv')", "prices.csv"),
        ("\ufeffimport helper\r\nopen('prices.csv')\r\n", "helper.py prices.csv"),
    ],
)
def test_what_the_source_names_goes_along(project, source, expected):
    assert list(found(project, source).files) == expected.split()


@pytest.mark.parametrize(
    "source",
    [
        "x = {'data': 1, 'private': 2, 'notes': 3}",
        "x = ['.', '..', '/', './', '../', '', '*', '*.*', '**/*', 'a\\0.b', 'x.' * 999, '\\ud800.']",
        "Path('.'), Path(__file__).parent, os.listdir('.'), Path('..')",
        "open(f'{name}.json'), f'{a}/{b}', f'{a}.{b}', Path(folder) / name, a / b",
        "f'c{rest}.json', f'./{name}.json', f'data/../{name}', glob.glob('*.json'), Path().glob('*.json')",
        "Path(folder).glob('*'), folder.rglob('*.json')",
        "Path('.').glob('*'), glob.glob('*'), Path(__file__).parent.rglob('*'), glob.glob('**/*.*')",
        "', '.join(['data', 'private']), sep.join('data')",
        "open('log.txt', 'a'), open('log.txt', mode='w')",
        "Path('log.txt').write_text(x), Path('log.txt').open('ab'), logging.FileHandler('log.txt')",
        "OUT = Path('data')\nOUT.mkdir(exist_ok=True)\n(OUT / name).write_bytes(x)\nos.makedirs('data/deep')",
        "if __name__ == '__main__':\n    import helper\n    open('credentials.json')",
        "Path('venv'), Path('site'), Path(__file__).parent.rglob('*.cfg')",
        "# credentials.json\n'''See credentials.json for more.'''",
        "def broken(:",
    ],
)
def test_nothing_else_does(project, source):
    assert found(project, source).files == {}


def test_local_modules_are_followed_in_turn(project):
    more = {
        "helper.py": "import pkg.used, helper",
        "pkg/used.py": "from . import inner\nfrom ... import beyond\nPath(__file__).parent / 'words.txt'",
        "pkg/inner.py": "import yaml",
        "pkg/words.txt": "",
    }
    companions = found(project, "import helper", **more)
    assert set(companions.files) == {"pkg/__init__.py", *more}
    assert [(file, wanted.module) for file, wanted in companions.foreign] == [("pkg/inner.py", "yaml")]


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        (".env", "hidden"),
        (".git/config", "hidden"),
        ("../outside.txt", "outside"),
        ("data/../.env", "hidden"),
    ],
)
def test_hidden_and_outside_files_stay_private_even_when_named(project, name, reason):
    companions = found(project, f"open({name!r})\nopen({str(project / 'prices.csv')!r})")
    assert companions.files == {}
    [given] = companions.withheld.values()
    assert reason in given


def test_a_link_cannot_bring_them_in_either(project):
    found(project, "")
    links = {
        "a.cfg": ".env",
        "b.txt": "../outside.txt",
        "up": "..",
        "c.py": "../outside.txt",
        "data/loop": ".",
    }
    for name, target in (links | {"fine.csv": "prices.csv"}).items():
        (project / name).symlink_to(target)
    source = "import c\n'a.cfg', 'b.txt', 'up/outside.txt', Path('up'), Path('data'), 'fine.csv'"
    assert list(found(project, source).files) == [*DATA.split(), "fine.csv"]
