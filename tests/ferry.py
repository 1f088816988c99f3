"""Rows on which the scripted judge's rule is easy to follow by eye."""

TOOLS = ["ragas", "deepeval", "llamaindex"]
PASSAGES = ["The ferry leaves at 8.", "Bicycles travel free."]


def row(row_id, answer, contexts=PASSAGES, question="When does the ferry leave?", **more):
    return {"id": row_id, "question": question, "answer": answer, "contexts": contexts, **more}


CLEAN = row("clean", "The ferry leaves at 8. Bicycles travel free.")
MIXED = row("mixed", "The ferry leaves at 7. Bicycles travel free. Dogs are welcome.")
INVENTED = row("invented", "The ferry leaves at 8. The captain sings.")
REFUSAL = row("refusal", "The timetable does not say.")


def distinct(count):
    """Rows that share no request."""
    return [
        row(
            f"row-{n}",
            f"Ferry {n} leaves at {8 + n % 2}. Pier {n} is closed.",
            [f"Ferry {n} leaves at 8.", f"Pier {n} is {'open' if n % 3 else 'closed'}."],
            f"When does ferry {n} leave?",
        )
        for n in range(count)
    ]
