# The job of `rss select`, from R's fastest packages: baseline.R DATA.csv (numbers, response last).
# Prints the selected columns.
set.seed(0)

data <- as.matrix(data.table::fread(commandArgs(TRUE)[1]))
d <- ncol(data) - 1
predictors <- seq_len(d)
robust_fit <- function(design, response) {
  robustbase::lmrob.fit(cbind(1, design), response, robustbase::lmrob.control(cov = "none"))
}

invisible(lmtest::dwtest(data[, d + 1] ~ data[, predictors]))
errors <- robust_fit(data[, predictors], data[, d + 1])$residuals
rho <- robust_fit(head(errors, -1), tail(errors, -1))$coefficients[[2]]
data <- data[-1, ] - rho * data[-nrow(data), ]
# RFCH has no maintained package, so R's standard robust covariance stands in for it.
data <- data[robustbase::covMcd(data)$mcd.wt > 0, ]

wins <- numeric(d)
for (split in 1:50) {
  first <- sample.int(nrow(data), nrow(data) %/% 2)
  search <- lmSubsets::lmSelect_fit(
    cbind(level = 1, data[first, predictors]), data[first, d + 1], include = 1, penalty = "BIC"
  )
  chosen <- which(unlist(search$subset[1, ])[-1])
  if (length(chosen) == 0) next
  check <- summary(lm(data[-first, d + 1] ~ data[-first, chosen]))
  wins[chosen] <- wins[chosen] + (check$coefficients[-1, "Pr(>|t|)"] < 0.05 / d)
}
writeLines(colnames(data)[which(wins >= 30)])
