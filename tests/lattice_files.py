"""Small lattices, written in each format and read back."""

from evaluation.builders import lattice_paths

from jointseg.corpus import load_corpus

# Every writer takes (source, target, label, graph, acoustic) arcs, the first of which leaves
# the start, and the one final state.


def compact(key, arcs, end):
    lines = ["{}\t{}\t{}\t{},{},3_3".format(*arc) for arc in arcs]
    return "\n".join([f"{key} ", *lines, f"{end}\t0,0,", "\n"])


def kaldi(key, arcs, end):
    lines = ["{} {} 17 {} {},{}".format(*arc) for arc in arcs]
    return "\n".join([f"{key} ", *lines, str(end), "\n"])


def transducer(key, arcs, end):
    lines = [f"{i}\t{j}\t{label}\t{label}\t{cost:f}" for i, j, label, _, cost in arcs]
    return "\n".join([*lines, f"{end}\n"])


def acceptor(key, arcs, end):
    return "\n".join([*(f"{i} {j} {label} {cost:f}" for i, j, label, _, cost in arcs), f"{end}\n"])


def slf(key, arcs, end):
    links = [f"S={i} E={j} W={label} l={-graph} a={-cost}" for i, j, label, graph, cost in arcs]
    return slf_of(links, f"UTTERANCE={key}\nstart={arcs[0][0]} end={end}")


def slf_with_labelled_nodes(key, arcs, end):
    label = {state: "!NULL" for arc in arcs for state in arc[:2]}
    links = []
    for node, (i, j, phone, graph, cost) in enumerate(arcs, max(label) + 1):
        label[node] = phone
        links += [f"S={i} E={node} l={-graph} a={-cost}", f"S={node} E={j}"]
    nodes = [f"I={node} W={name}" for node, name in label.items()]
    return slf_of(links, f"UTTERANCE={key}\nstart={arcs[0][0]} end={end}", nodes)


def slf_of(links, header="", nodes=()):
    lines = [f"J={number} {link}" for number, link in enumerate(links)]
    return "\n".join(["VERSION=1.0", header, f"N={len(nodes)} L={len(links)}", *nodes, *lines, ""])


WRITERS = [compact, kaldi, transducer, acceptor, slf, slf_with_labelled_nodes]


def read_folder(folder, files, **options):
    """The options `symbols` and `reference` are the text of those files."""
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    for option in ("symbols", "reference"):
        if options.get(option) is not None:
            (folder / option).write_text(options[option], encoding="utf-8")
            options[option] = folder / option
    return load_corpus("lattice", folder, **options)


def best_paths(corpus):
    names = [corpus.symbols[phone] for phone in corpus.phones]
    return [" ".join(names[i:j]) for i, j in zip(corpus.offsets, corpus.offsets[1:], strict=False)]


def every_path(corpus, utterance=0):
    """Each path's phones, graph cost and acoustic cost."""
    lattices = corpus.lattices
    return sorted(
        (
            " ".join(corpus.symbols[phone] for phone in lattices.phone[arcs]),
            round(lattices.graph_cost[arcs].sum(), 6),
            round(lattices.acoustic_cost[arcs].sum(), 6),
        )
        for arcs in lattice_paths(corpus, utterance)
    )
