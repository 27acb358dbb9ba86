"""`Judge`: verdicts on pairs and single answers, with as many calls as each case needs."""
