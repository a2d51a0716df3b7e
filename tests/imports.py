"""Which source file uses which, in Python and in Rust. A re-exported name counts for the file that defines it."""

import ast
import re
from functools import cache


def python_imports(package):
    """For each file under the package's folder, those that it imports anywhere, even in a function or for types."""

    def file_of(module):
        path = package.joinpath(*module[1:])
        candidates = (path / "__init__.pyi", path / "__init__.py", path.with_suffix(".py"), path.with_suffix(".pyi"))
        return next((file for file in candidates if file.is_file()), None) if module[0] == package.name else None

    @cache
    def syntax(file):
        return ast.parse(file.read_text())

    @cache
    def imported(file):
        """Each name that an import binds, with its full path."""
        folder = file.relative_to(package.parent).parts[:-1]
        found = []
        for node in ast.walk(syntax(file)):
            if isinstance(node, ast.Import):
                found += [(alias.asname or alias.name, tuple(alias.name.split("."))) for alias in node.names]
            elif isinstance(node, ast.ImportFrom):
                base = folder[: len(folder) + 1 - node.level] if node.level else ()
                module = (*base, *(node.module.split(".") if node.module else ()))
                found += [(alias.asname or alias.name, (*module, alias.name)) for alias in node.names]
        return found

    def define(path):
        if len(path) == 1:
            return file_of(path)
        parent = file_of(path[:-1])
        if parent and parent.stem == "__init__" and (origin := dict(imported(parent)).get(path[-1], path)) != path:
            return define(origin)
        return file_of(path) or parent

    def uses(file):
        modules = {name: path for name, path in imported(file) if file_of(path)}
        attributes = [
            (*modules[node.value.id], node.attr)
            for node in ast.walk(syntax(file))
            if isinstance(node, ast.Attribute) and isinstance(node.value, ast.Name) and node.value.id in modules
        ]
        return {define(path) for path in [*(path for _, path in imported(file)), *attributes]} - {None, file}

    return {file: uses(file) for file in package.rglob("*.py")}


def rust_imports(crate):
    """For each file under the crate's `src`, those whose items it names outside its comments and its tests."""
    files = {_rust_module(file.relative_to(crate)): file for file in crate.rglob("*.rs") if file.stem != "tests"}
    sources = {module: _without_comments_and_tests(file.read_text()) for module, file in files.items()}
    statement = re.compile(r"(\bpub(?:\([^)]*\))? )?\buse ([^;<]+);")
    bound = {
        module: [(name, path, bool(public)) for public, tree in statement.findall(text) for name, path in _leaves(tree)]
        for module, text in sources.items()
    }

    def define(module, path, followed=()):
        """The module that a path ends in, and whether it names that module itself."""
        for name in path:
            origin = next((origin for alias, origin, _ in bound[module] if alias == name), None)
            if name in ("crate", "super", "self"):
                module = {"crate": (), "super": module[:-1], "self": module}[name]
            elif (*module, name) in files:
                module = (*module, name)
            elif origin and (module, name) not in followed:
                module, is_module = define(module, origin, (*followed, (module, name)))
                if not is_module:
                    return module, False
            else:
                return module, False
        return module, True

    def uses(module):
        body = re.sub(r"\bmod \w+;", "", statement.sub("", sources[module]))
        paths = [tuple(path.split("::")) for path in re.findall(r"(?<![\w.])(?<!::)\w+(?:::\w+)*", body)]
        paths += [path for _, path, public in bound[module] if not public]
        return {files[target] for target, is_module in (define(module, path) for path in set(paths)) if not is_module}

    return {file: uses(module) - {file} for module, file in files.items()}


def _rust_module(path):
    return path.parts[:-1] if path.stem in ("mod", "lib") else (*path.parts[:-1], path.stem)


def _without_comments_and_tests(text):
    text = re.split(r"#\[cfg\(test\)\]\n(?:pub\S* )?mod \w+ \{", text)[0]
    return re.sub(r"""b?'\\?"'|"(?:[^"\\]|\\.)*"|//[^\n]*""", "", text, flags=re.DOTALL)


def _leaves(tree):
    """The names that a `use` binds, with their paths."""
    prefixes, path, alias = [()], (), None
    for token in re.findall(r"\bas \w+|\w+|[{},*]", tree + ","):
        if token == "{":
            prefixes.append(prefixes[-1] + path)
            path = ()
        elif token in ",}":
            if path:
                whole = prefixes[-1] + (() if path == ("self",) else path)
                yield alias or whole[-1], whole
            path, alias = (), None
            if token == "}":
                prefixes.pop()
        elif token.startswith("as "):
            alias = token[3:]
        else:
            path = (*path, token)
