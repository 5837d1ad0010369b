"""What is known about the published corpora, by layout: the fields of their `Corpus`."""

from typing import Any

TOEFL_LAYOUTS = ("toefl11", "nli-2013", "nli-2017")
"""The layouts of the paper's corpus."""

_ETS = {
    "language": "en",
    "licence": "Licensed by its distributor; not to be shared",
    "credit": "Educational Testing Service",
}

KNOWN: dict[str, dict[str, Any]] = {
    "kupa-keys": {
        "name": "KUPA-KEYS",
        "language": "en",
        "fetch_name": "kupa-keys",
        "licence": "CC BY-NC-SA 4.0",
        "credit": "Velentzas et al., Logging Keystrokes in Writing by English Learners, "
        "LREC-COLING 2024 "
        "(https://huggingface.co/datasets/ALTACambridge/KUPA-KEYS)",
        "description": "Short English essays, one per writer, mostly at levels B2 and C1. "
        "Its English class is native writers.",
    },
    "pelic": {
        "name": "PELIC",
        "language": "en",
        "fetch_name": "pelic",
        "licence": "CC BY-NC-ND 4.0",
        "credit": "PELIC, published by the ELI Data Mining Group "
        "(https://github.com/ELI-Data-Mining-Group/PELIC-dataset)",
        "description": "Coursework by students of English, many texts per writer. "
        "Its licence allows no derivatives, so do not share a run trained on it.",
    },
    "merlin": {
        "name": "MERLIN",
        "licence": "CC BY-SA 4.0",
        "credit": "The MERLIN project (merlin-platform.eu)",
        "description": "Texts from language examinations, rated on the CEFR scale.",
    },
    "fce": {
        "name": "CLC FCE",
        "language": "en",
        "licence": "The CLC FCE dataset licence; not to be shared",
        "credit": "The Cambridge Learner Corpus",
        "description": "Answers from the First Certificate in English, usually two per writer.",
    },
    "toefl11": {
        **_ETS,
        "name": "TOEFL11",
        "description": "TOEFL essays (LDC2014T06). Its test set is not the paper's, which is "
        "that of the 2017 shared task.",
    },
    "nli-2013": {
        **_ETS,
        "name": "NLI Shared Task 2013",
        "description": "TOEFL essays in the split of the 2013 shared task. Its test set is not "
        "the paper's, which is that of 2017.",
    },
    "nli-2017": {
        **_ETS,
        "name": "NLI Shared Task 2017",
        "description": "TOEFL essays in the split of the 2017 shared task, as in the paper.",
    },
}
