"""The words of the receipts, and of the page that moves a seat to another computer."""

from lab.screens.texts import Texts


def receipt_words(say: Texts) -> dict[str, str]:
    return {
        "receipt": say("Receipt"),
        "provisional": say("The study is not over: these amounts are not final."),
        "session": say("Session"),
        "show_up_fee": say("Show-up fee"),
        "earnings": say("Further earnings"),
        "total": say("Total"),
        "received": say("I have received this amount."),
        "name": say("Name"),
        "signature": say("Date and signature"),
    }


def move_words(say: Texts) -> dict[str, str]:
    return {
        "title": say("Continue on this computer"),
        "code": say("Code from the experimenter"),
        "submit": say("Continue"),
        "refusal": say("That code is not known, or has been used."),
    }
