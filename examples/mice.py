"""What a ROC curve is, on synthetic mice. Writes mice-roc.png in the current folder."""

import rocwise as rw

mice = rw.example("mice")

print("Fit obesity on weight, and call a mouse obese above some probability:")
curve = rw.fit("obese", ["weight"], data=mice).models["logistic"].roc
for cutoff in (0.5, 0.1, 0.9):
    point = curve.at(cutoff, inclusive=False)
    print(f"  above {cutoff}: {point.tp} found, {point.fn} missed, {point.fp} false alarms")

best = curve.best("closest")
print(f"\nNearest the top left corner is {best.cutoff:.2f}, which finds {best.tp} obese mice.")

print("\nCompare logistic regression with a forest:")
both = rw.fit("obese", ["weight"], data=mice, models=["logistic", "forest"])
for name, model in both.models.items():
    print(f"  {name}: AUC {model.auc.value:.3f} ({model.auc.low:.3f} to {model.auc.high:.3f})")
both.plot().figure.savefig("mice-roc.png", dpi=150)

print("\nWhen obesity is rare the ROC curve stays the same, but precision falls:")
for prevalence in (0.5, 0.02):
    precision = curve.at(best.cutoff, prevalence=prevalence).ppv.value
    print(f"  {prevalence:.0%} obese: {precision:.0%} of those called obese really are")
