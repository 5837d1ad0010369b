"""The models that training produces, by name."""

SENTENCE = "sentence"

MODELS = {
    "ensemble": "Several views of the essay, added together; not in the paper",
    "document": "The paper's base classifier: every feature family, over the whole essay",
    "sentence-features": "Only the statistics of the sentence model's confidences",
    "stacked-avg": "Document features and the mean sentence confidence",
    "stacked-stddev": "Document features and the spread of sentence confidences",
    "stacked-prod": "Document features and the product of sentence confidences",
    "stacked-top3": "Document features and the three highest and lowest sentence confidences",
    "stacked": "Document features and all the sentence statistics",
    "baseline-words": "Single words only",
    "baseline-chars": "Characters 1-9 only",
    SENTENCE: "The paper's sentence classifier: each sentence on its own",
}

SCORING_MODELS = ("ensemble", "document", "stacked")
"""The whole-essay models whose weights a run keeps, the default first."""
