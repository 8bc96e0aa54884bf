# Curved effects by penalised splines with AR(1) errors: mgcv.R DATA.csv (numbers, response last).
# Each column has five knots, and rho comes from a first fit. Prints the columns that pass a
# Bonferroni test at 5%. `discrete` is bam's fastest method.
suppressPackageStartupMessages(library(mgcv))
data <- data.table::fread(commandArgs(TRUE)[1], data.table = FALSE)
predictors <- head(names(data), -1)
model <- reformulate(sprintf("s(%s, k = 5)", predictors), tail(names(data), 1))

errors <- residuals(bam(model, data = data, discrete = TRUE))
fit <- bam(model, data = data, discrete = TRUE, rho = cor(head(errors, -1), tail(errors, -1)))
writeLines(predictors[summary(fit)$s.pv < 0.05 / length(predictors)])
