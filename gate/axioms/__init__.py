"""The axiom language, its evaluator and its proofs."""
