"""A web service whose workers share one bandit.

gunicorn -w 4 --chdir examples shared_service:app       # with or without --preload
curl 'localhost:8000/offer?device=phone&basket=42'      # the offer to show, and its decision
curl localhost:8000/accepted --json DECISION            # only acceptances are reported
curl localhost:8000/summary
"""

import os

from flask import Flask, jsonify, request

from counterplay import InputError
from counterplay.bandits import SquareCB, open_shared

app = Flask(__name__)
bandit = open_shared(
    os.environ.get("BANDIT_FILE", "offers.db"), SquareCB(["discount", "free delivery", "gift"])
)


@app.get("/offer")
def offer():
    visitor = {"device": request.args.get("device", ""), "basket": request.args.get("basket", 0.0, float)}
    decision = bandit.choose(context=visitor)
    return {"offer": decision.arm, "decision": decision._asdict()}


@app.post("/accepted")
def accepted():
    return {"counted": bandit.update(request.get_json(), reward=1)}


@app.get("/summary")
def summary():
    return jsonify(bandit.summary())


@app.errorhandler(InputError)
def refuse(error):
    return {"error": str(error)}, 400
