"""Finding a project or a list that a form does not offer."""

from benchmarks.cases import PAGE_CASES, Case

PAGE_CASES += [
    Case(name, lambda s, path=path: path, "by part of a name", unbounded=True)
    for name, path in (
        ("Suggested projects", "/find/project?query=ect+7"),
        ("Suggested lists", "/find/list?query=ect+7+next"),
        ("Which project?", "/everything?find.project.projectId=ect+7"),
    )
]
