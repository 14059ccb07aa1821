"""A model as people look at it: tables, diagrams in DOT, Mermaid and SVG, and small sketches."""
